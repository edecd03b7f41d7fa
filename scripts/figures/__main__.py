"""Redraws docs/images and prints the figures of docs/papers.md: python -m scripts.figures"""

from . import hedge, mirror_descent, theory
from .style import create_panels, save_figure


def main() -> None:
    figure, axes = create_panels(2)
    hedge.plot_against_greedy(axes[0])
    title = "Cournot firms converge at the predicted rates"
    mirror_descent.plot_rates(axes[1], "cournot", theory.compute_cournot_constant(), title)
    save_figure(figure, "overview")

    figure, axes = create_panels(3, rows=2)
    for panel, power in zip(axes, (-0.5, 0, 0.6, 1), strict=False):
        hedge.plot_extinction(panel, power)
    hedge.plot_extinction(axes[4], 1, sigma=0.3)
    hedge.plot_extinction(axes[5], 0, noise="student_t")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save_figure(figure, "hedge_dominated")

    figure, axes = create_panels(2)
    hedge.plot_iterated_dominance(axes[0])
    hedge.plot_viossat_zapechelnyuk(axes[1])
    save_figure(figure, "hedge_elimination")

    figure, axes = create_panels(2)
    hedge.plot_local_convergence(axes[0])
    hedge.plot_global_convergence(axes[1])
    save_figure(figure, "hedge_convergence")

    figure, axes = create_panels(2, rows=2)
    mirror_descent.plot_cournot_actions(axes[0])
    mirror_descent.plot_kelly_actions(axes[1])
    mirror_descent.plot_rates(
        axes[2], "cournot", theory.compute_cournot_constant(), "Rates in Cournot"
    )
    mirror_descent.plot_rates(
        axes[3], "kelly", theory.compute_kelly_constant(), "Rates in the Kelly auction"
    )
    save_figure(figure, "mirror_descent")

    figure, axes = create_panels(1)
    mirror_descent.plot_published_errors(axes[0])
    save_figure(figure, "published_cournot")


if __name__ == "__main__":
    main()
