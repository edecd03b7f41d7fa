#include "common/action_set.h"

#include <cmath>
#include <numbers>

#include "common/kernels/kernels.h"
#include "common/loops.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

using Kind = ActionSet::Kind;
constexpr double kSumTolerance = 1e-9;

absl::Status CheckPoint(const ActionSet& set, const Batch& x, Index r) {
  const bool is_box = set.kind == Kind::kBox;
  const double max_sum = set.total * (1 + kSumTolerance);
  double sum = 0;
  for (Index k = 0; k < set.size; ++k) {
    const double low = is_box ? set.lower[k] : 0;
    if (!(x(k, r) >= low && x(k, r) <= (is_box ? set.upper[k] : max_sum))) {
      return Invalid("replica ", r, ", component ", k, ": expected a number from ",
                     FormatDouble(low), " to ", FormatDouble(is_box ? set.upper[k] : set.total),
                     ", got ", FormatDouble(x(k, r)));
    }
    sum += x(k, r);
  }
  const bool is_simplex = set.kind == Kind::kSimplex;
  if (is_box || (sum <= max_sum && (!is_simplex || sum >= 1 - kSumTolerance))) {
    return absl::OkStatus();
  }
  return Invalid("replica ", r, ": expected components that sum to ", is_simplex ? "" : "at most ",
                 FormatDouble(set.total), ", got a sum of ", FormatDouble(sum));
}

absl::Status CheckReport(const ActionSet& set, const Batch& report, Index r) {
  double sum = 0;
  for (Index k = 0; k < set.size; ++k) {
    sum += set.uses_probabilities() ? std::exp(report(k, r)) : std::abs(report(k, r));
  }
  if (set.uses_probabilities() ? std::abs(sum - 1) <= 1e-4 : sum < 1e100) return absl::OkStatus();
  if (!set.uses_probabilities()) {
    return Invalid("replica ", r,
                   ": expected a report of finite numbers, but their magnitudes sum to ",
                   FormatDouble(sum));
  }
  return Invalid("replica ", r,
                 ": expected a report of log-probabilities, but their exponentials sum to ",
                 FormatDouble(sum));
}

// Calls reduce(start, term, combine) with the Reduce arguments that compute the support function.
template <class Reducer>
void ReduceToSupport(const ActionSet& set, const Batch& v, Reducer reduce) {
  if (set.kind == Kind::kBox) {
    return reduce(
        0, [&](Index k, Index r) { return Max(v(k, r) * set.lower[k], v(k, r) * set.upper[k]); },
        std::plus<>());
  }
  reduce(
      set.kind == Kind::kBudget ? 0 : -HUGE_VAL,
      [&](Index k, Index r) { return set.total * v(k, r); },
      [](double a, double b) { return Max(a, b); });
}

}  // namespace

ActionSet ActionSet::Finite(Index count) { return {Kind::kFinite, count, {}, {}}; }

ActionSet ActionSet::Box(std::vector<double> lower, std::vector<double> upper) {
  const Index size = std::ssize(lower);
  return {Kind::kBox, size, std::move(lower), std::move(upper)};
}

ActionSet ActionSet::Simplex(Index size) { return {Kind::kSimplex, size, {}, {}}; }

ActionSet ActionSet::Budget(Index size, double total) {
  return {Kind::kBudget, size, {}, {}, total};
}

std::string ActionSet::ToString() const {
  switch (kind) {
    case Kind::kFinite:
      return FormatCount(size, "action");
    case Kind::kBox:
      return size == 1 ? absl::StrCat("the interval [", lower[0], ", ", upper[0], "]")
                       : absl::StrCat("a box of dimension ", size);
    case Kind::kSimplex:
      return absl::StrCat("a simplex over ", FormatCount(size, "action"));
    case Kind::kBudget:
      return absl::StrCat("a budget of ", total, " over ", FormatCount(size, "component"));
  }
  return {};
}

absl::Status CheckFeasible(const ActionSet& set, const Actions& actions) {
  for (Index r = 0; r < actions.indices.size(); ++r) {
    if (actions.indices[r] < 0 || actions.indices[r] >= set.size) {
      return Invalid("replica ", r, ": expected an action from 0 to ", set.size - 1, ", got ",
                     actions.indices[r]);
    }
  }
  for (Index r = 0; actions.reported && r < actions.report.replicas(); ++r) {
    HANNAN_RETURN_IF_ERROR(CheckReport(set, actions.report, r));
  }
  if (set.finite()) return absl::OkStatus();
  for (Index r = 0; r < actions.points.replicas(); ++r) {
    HANNAN_RETURN_IF_ERROR(CheckPoint(set, actions.points, r));
  }
  return absl::OkStatus();
}

double ComputeSupportValue(const ActionSet& set, const Batch& direction, Index replica) {
  double value = 0;
  ReduceToSupport(set, direction, [&](double start, auto term, auto combine) {
    value = start;
    for (Index k = 0; k < set.size; ++k) value = combine(value, term(k, replica));
  });
  return value;
}

void ComputeSupportValues(const ActionSet& set, const Batch& direction, Batch& out) {
  ReduceToSupport(set, direction, [&](double start, auto term, auto combine) {
    Reduce(set.size, start, out, term, combine);
  });
}

Ball LargestBall(const ActionSet& set) {
  const auto n = static_cast<double>(set.size);
  if (set.kind == Kind::kBox) {
    Ball ball{.centre = {}, .radius = HUGE_VAL, .dimension = set.size};
    for (Index k = 0; k < set.size; ++k) {
      ball.centre.push_back((set.lower[k] + set.upper[k]) / 2);
      ball.radius = Min(ball.radius, (set.upper[k] - set.lower[k]) / 2);
    }
    return ball;
  }
  if (set.kind == Kind::kBudget) {
    const double radius = set.total / (n + std::sqrt(n));
    return {std::vector(set.size, radius), radius, set.size};
  }
  // A simplex of one action is a point, which a ball of dimension 0 and any radius fits.
  return {std::vector(set.size, 1 / n), 1 / std::sqrt(n * Max(n - 1, 1)), set.size - 1};
}

double ComputeDiameter(const ActionSet& set) {
  if (set.kind != Kind::kBox) return set.total * (set.size > 1 ? std::numbers::sqrt2 : 1);
  double sum = 0;
  for (Index k = 0; k < set.size; ++k) {
    sum += (set.upper[k] - set.lower[k]) * (set.upper[k] - set.lower[k]);
  }
  return std::sqrt(sum);
}

void Project(const ActionSet& set, Batch& x) {
  if (set.kind == Kind::kBox) {
    ForEachCell(x, [&](Index k, Index r) { x(k, r) = Clamp(x(k, r), set.lower[k], set.upper[k]); });
  } else {
    ProjectOnSimplex(
        x, set.kind == Kind::kBudget ? SumConstraint::kAtMost : SumConstraint::kExactly, set.total);
  }
}

}  // namespace hannan
