"""The shared plot style: measurements in colour, predictions dashed in black."""

import io

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from numpy.typing import ArrayLike
from PIL import Image

from .matches import ROOT, Series
from .theory import Array

BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"


def create_panels(columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    plt.rcdefaults()
    plt.rc("axes", titlesize=11, titlelocation="left", grid=True, axisbelow=True)
    plt.rc("axes.spines", top=False, right=False)
    plt.rc("grid", color="#ececec")
    plt.rc("legend", frameon=False, fontsize=9)
    figure = Figure(
        figsize=(10, 3.4 if rows == 1 else 2.8 * rows),
        layout=ConstrainedLayoutEngine(wspace=0.05, hspace=0.05),
    )
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def plot_band(axes: Axes, x: Array, series: Series, label: str, color: str = BLUE) -> None:
    """The mean, and the middle 90% of the replicas."""
    axes.fill_between(x, series.q05, series.q95, color=color, alpha=0.18, linewidth=0)
    axes.plot(x, series.mean, color=color, linewidth=2.4, label=label)


def plot_prediction(
    axes: Axes, x: ArrayLike, y: ArrayLike, label: str = "", line: str = "--"
) -> None:
    axes.plot(x, y, line, color="black", linewidth=1.2, label=label)


def save_figure(figure: Figure, name: str) -> None:
    """Writes a PNG with a palette, to keep it small."""
    rendered = io.BytesIO()
    figure.savefig(rendered, dpi=150)
    image = Image.open(rendered).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(ROOT / f"docs/images/{name}.png", optimize=True)
