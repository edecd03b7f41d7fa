// Adaptive pacing as in Balseiro and Gur, "Learning in repeated auctions with budgets". With the
// budget B for T rounds and rho = B / T:
//   bid min(value / (1 + mu), budget left), spend z, and set mu = max(0, mu - step * (rho - z)).
#include <cmath>

#include "client/learners/rule.h"

namespace hannan {
namespace {

class Pacing final : public Player {
 public:
  Pacing(const Seat& seat, std::optional<double> step)
      : seat_(seat),
        step_(step),
        mu_(MakeReplicaBatch(seat)),
        rho_(mu_),
        remaining_budget_(mu_),
        bids_(mu_) {}

  // The expenditure is the decrease in the context's budget, which has no delay or noise.
  void See(const Context& context) override {
    const Batch& values = context.values;
    if (!std::exchange(has_started_, true)) {
      ForEach(rho_.size(), [&](Index r) { rho_[r] = values(kBudget, r) / seat_.rounds; });
    } else if (!frozen_) {
      ForEach(mu_.size(), [&, step_scale = 0.25 / std::sqrt(seat_.rounds),
                           fixed_step = step_.value_or(0)](Index r) {
        const double default_step = DivideOrZero(step_scale, rho_[r]);
        const double spent = remaining_budget_[r] - values(kBudget, r);
        mu_[r] = Max(0, mu_[r] - (fixed_step > 0 ? fixed_step : default_step) * (rho_[r] - spent));
      });
    }
    ForEach(mu_.size(), [&](Index r) {
      remaining_budget_[r] = values(kBudget, r);
      bids_[r] = Min(values(kValue, r) / (1 + mu_[r]), remaining_budget_[r]);
    });
  }

  // Plays the highest allowed bid that does not exceed `bids_`.
  void Act(int /*round*/, Actions& actions) override {
    const std::vector<double>& grid = seat_.action_values;
    for (Index r = 0; r < actions.indices.size(); ++r) {
      const Index upper_index = std::ranges::upper_bound(grid, bids_[r]) - grid.begin();
      actions.indices[r] = static_cast<std::int32_t>(std::max<Index>(upper_index - 1, 0));
    }
    if (seat_.actions.finite()) return;
    actions.points = bids_;
    Project(seat_.actions, actions.points);
  }

  void Observe(const Actions& /*played*/, const Feedback& /*feedback*/) override {}

  LearnerCapabilities GetCapabilities() override {
    return {
        .handles_context = true, .freeze = [this] { frozen_ = true; }, .reacts_when_frozen = true};
  }

  void Declare(State& state) override { AddNonNegative(state, "mu", mu_); }

 private:
  static constexpr Index kValue = 0, kBudget = 1;

  Seat seat_;
  std::optional<double> step_;
  bool frozen_ = false;
  bool has_started_ = false;
  Batch mu_, rho_, remaining_budget_, bids_;
};

}  // namespace

template <>
PlayerOr Make(const v1::Pacing& parameters, const Seat& seat) {
  const ActionSet& set = seat.actions;
  const bool has_bid_actions = set.finite() ? std::ssize(seat.action_values) == set.size
                                            : set.kind == ActionSet::Kind::kBox && set.size == 1;
  if (!HasBudget(seat) || !has_bid_actions) {
    return absl::UnimplementedError("needs an auction with `budgets`");
  }
  if (parameters.has_step()) HANNAN_RETURN_IF_ERROR(CheckPositive("step", parameters.step()));
  return std::make_unique<Pacing>(
      seat, parameters.has_step() ? std::optional(parameters.step()) : std::nullopt);
}

}  // namespace hannan
