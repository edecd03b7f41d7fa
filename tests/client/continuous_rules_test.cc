#include "tests/client/reference_learner.h"

namespace hannan {
namespace {

using reference::Vector;

// An action set, with its largest ball and its diameter from their closed forms.
struct ActionSetCase {
  ActionSet set;
  Vector centre;
  double radius, dimension, diameter;
};
const double kBudgetRadius = 6 / (4 + std::sqrt(4));
const std::vector<ActionSetCase> kActionSetCases = {
    {ActionSet::Box({0}, {4}), {2}, 2, 1, 4},
    {ActionSet::Box({0, -1}, {3, 3}), {1.5, 1}, 1.5, 2, 5},
    {ActionSet::Simplex(3), Vector(3, 1.0 / 3), 1 / std::sqrt(6), 2, std::sqrt(2)},
    {ActionSet::Budget(4, 6), Vector(4, kBudgetRadius), kBudgetRadius, 4, 6 * std::sqrt(2)},
};

// The multiplicative form of the entropic prox-mapping.
Vector EntropicProx(const ActionSet& set, Vector x, const Vector& y) {
  if (set.kind == ActionSet::Kind::kBox) {
    for (Index k = 0; k < set.size; ++k) {
      const double numerator = (x[k] - set.lower[k]) * std::exp(y[k]);
      x[k] = set.lower[k] +
             (set.upper[k] - set.lower[k]) * numerator / (numerator + set.upper[k] - x[k]);
    }
    return x;
  }
  const double unspent = set.kind == ActionSet::Kind::kBudget ? set.total - reference::Sum(x) : 0;
  for (Index k = 0; k < set.size; ++k) x[k] *= std::exp(y[k]);
  return reference::Scale(set.total / (unspent + reference::Sum(x)), x);
}

Vector Prox(bool entropic, const ActionSet& set, const Vector& x, const Vector& y) {
  return entropic ? EntropicProx(set, x, y) : reference::Project(set, reference::Add(x, 1, y));
}

std::string FormatMirrorDescentYaml(bool entropic) {
  return absl::StrCat(
      "{mirror_descent: {step: {scale: 0.2, power: 0.9}, radius: {scale: 3, power: 0.3}, ",
      "regularizer: ", entropic ? "entropic" : "euclidean", "}}");
}

TEST(MirrorDescent, TakesProxStepAlongGradient) {
  for (const ActionSetCase& c : kActionSetCases) {
    for (const bool entropic : {false, true}) {
      ExpectMatchesReference(FormatMirrorDescentYaml(entropic), c.set, FeedbackKind::kVector,
                             [&, x = c.centre](const ReferenceRound& round) mutable {
                               const Vector v = round.play(x).values;
                               x = Prox(entropic, c.set, x,
                                        reference::Scale(0.2 / std::pow(round.t, 0.9), v));
                             });
    }
  }
}

TEST(MirrorDescent, TakesProxStepAlongOnePointEstimateWithBanditFeedback) {
  for (const ActionSetCase& c : kActionSetCases) {
    for (const bool entropic : {false, true}) {
      ExpectMatchesReference(
          FormatMirrorDescentYaml(entropic), c.set, FeedbackKind::kBandit,
          [&, x = c.centre](const ReferenceRound& round) mutable {
            const double delta = std::min(3 / std::pow(round.t, 0.3), c.radius);
            const Vector w =
                reference::Add(round.direction, -1 / c.radius, reference::Add(x, -1, c.centre));
            const double u = round.play(reference::Add(x, delta, w)).values[0];
            const double step = 0.2 / std::pow(round.t, 0.9);
            x = Prox(entropic, c.set, x,
                     reference::Scale(step * c.dimension / delta * u, round.direction));
          });
    }
  }
}

TEST(AdaptiveGradient, DividesStepByRootOfSummedSquaredNorms) {
  for (const ActionSetCase& c : kActionSetCases) {
    ExpectMatchesReference("adaptive_gradient", c.set, FeedbackKind::kVector,
                           [&, x = c.centre, squares = 0.0](const ReferenceRound& round) mutable {
                             Vector v = round.play(x).values;
                             if (c.set.kind == ActionSet::Kind::kSimplex) {
                               v = reference::Add(v, -Mean(v), Vector(3, 1));
                             }
                             squares += reference::Dot(v, v);
                             x = reference::Project(
                                 c.set, reference::Add(x, c.diameter / std::sqrt(2 * squares), v));
                           });
  }
}

TEST(OptimisticMirrorDescent, PlaysProxStepAlongPreviousGradient) {
  for (const ActionSetCase& c : kActionSetCases) {
    for (const bool entropic : {false, true}) {
      ExpectMatchesReference(
          absl::StrCat("{optimistic_mirror_descent: {step: {scale: 0.02}, regularizer: ",
                       entropic ? "entropic}}" : "euclidean}}"),
          c.set, FeedbackKind::kVector,
          [&, x = c.centre, v = Vector(c.set.size)](const ReferenceRound& round) mutable {
            v = round.play(Prox(entropic, c.set, x, reference::Scale(0.02, v))).values;
            x = Prox(entropic, c.set, x, reference::Scale(0.02, v));
          });
    }
  }
}

TEST(Barrier, ProbesOnDikinEllipsoidAndTakesBarrierProxStep) {
  for (const ActionSetCase& c : std::span(kActionSetCases).first(2)) {
    ExpectMatchesReference(
        "{barrier: {step: {scale: 0.5, power: 0.5}, beta: 0.2}}", c.set, FeedbackKind::kBandit,
        [&, x = c.centre](const ReferenceRound& round) mutable {
          const double step = 0.5 / std::sqrt(round.t);
          const double q = step * 0.2 * (round.t + 1);
          Vector a = x;
          Vector played = x;
          for (Index k = 0; k < c.set.size; ++k) {
            a[k] = 1 / std::sqrt(std::pow(x[k] - c.set.lower[k], -2) +
                                 std::pow(c.set.upper[k] - x[k], -2) + q);
            played[k] += a[k] * round.direction[k];
          }
          const double u = round.play(played).values[0];
          for (Index k = 0; k < c.set.size; ++k) {
            const auto slope = [&](double y) {
              return 1 / (c.set.upper[k] - y) - 1 / (y - c.set.lower[k]) + q * y;
            };
            const double target = slope(x[k]) + step * c.dimension * u * round.direction[k] / a[k];
            x[k] = reference::Bisect([&](double y) { return slope(y) - target; }, c.set.lower[k],
                                     c.set.upper[k]);
          }
        });
  }
}

TEST(AdaptiveBandit, ScalesStepAndRadiusByEstimatedNoise) {
  for (const ActionSetCase& c : {kActionSetCases[0], kActionSetCases[2], kActionSetCases[3]}) {
    ExpectMatchesReference(
        "adaptive_bandit", c.set, FeedbackKind::kBandit,
        [&, x = c.centre, mean = 0.0, variance = 0.0, peak = 0.0,
         share = 1.0](const ReferenceRound& round) mutable {
          const Vector probe = reference::Add(c.centre, c.radius, round.direction);
          const double u =
              round.play(reference::Add(reference::Scale(1 - share, x), share, probe)).values[0];
          const double change = round.t == 1 ? 0 : u - mean;
          const double weight = std::max(1 / round.t, 0.05);
          mean += weight * (u - mean);
          variance += weight * (change * change - variance);
          if (round.t == 1) return;
          peak = std::max(peak, std::sqrt(variance));
          const double noise = std::sqrt(variance) / peak;
          const double h = 1 / std::sqrt(round.t);
          const double step = 1.5 * c.diameter * h * std::max(share, noise * noise / 4);
          x = reference::Project(
              c.set, reference::Add(x, step * change / std::sqrt(variance), round.direction));
          share = std::clamp(1.15 * std::sqrt(h * noise), h, 1.0);
        });
  }
}

}  // namespace
}  // namespace hannan
