// The Kelly auction: u_i = sum over resources s of g_i q_s x_is / (c_s + sum_j x_js) - x_is, with
// x_i >= 0 and sum_s x_is <= budget_i.
#include <cmath>

#include "common/loops.h"
#include "common/rows.h"
#include "server/engine/games/games.h"
#include "server/engine/games/kelly_equilibrium.h"

namespace hannan {
namespace {

class KellyEvaluator final : public Evaluator {
 public:
  KellyEvaluator(const Game& game, const ReplicaBlock& block, const v1::Kelly& auction)
      : Evaluator(game, block), auction_(auction) {}

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    const double* barriers = auction_.barriers().data();
    const double* quantities = auction_.quantities().data();
    ForEachCell(totals_, [&, barriers](Index s, Index r) { totals_(s, r) = barriers[s]; });
    for (const Actions& bids : inputs.actions) Axpy(1, bids.points, totals_);
    ForEach(totals_.size(), [&](Index i) { inverse_[i] = 1 / totals_[i]; });
    for (int i = 0; i < player_count(); ++i) {
      const Batch& x = inputs.actions[i].points;
      Outcome& outcome = outputs.outcomes[i];
      outcome.payoff.Fill(0);
      ForEachRow(x, [&, quantities, gain = auction_.gains(i)](Index s, Index r) {
        const double per_bid = gain * quantities[s] * inverse_(s, r);
        outcome.payoff[r] += (per_bid - 1) * x(s, r);
        outcome.vector(s, r) = per_bid * (totals_(s, r) - x(s, r)) * inverse_(s, r) - 1;
      });
    }
  }

  // Against rival bids m_s, the best bids are max(0, level * sqrt(g q_s m_s) - m_s), at the highest
  // level up to 1 that the budget allows.
  double ComputeBestResponseGain(const Round& round, int player, Index r) const override {
    const int resources = auction_.quantities_size();
    const auto valuation = [&](int s) { return auction_.gains(player) * auction_.quantities(s); };
    std::vector<Ramp> bids(resources);
    for (int s = 0; s < resources; ++s) {
      const double rivals =
          Max(totals_(s, r) - round.actions[player].points(s, r), auction_.barriers(s));
      bids[s] = {.slope = std::sqrt(valuation(s) * rivals), .offset = -rivals};
    }
    const ExtendedFloat level = FindWaterLevel(bids, 1, auction_.budgets(player));
    ExtendedFloat best = 0;
    for (int s = 0; s < resources; ++s) {
      const ExtendedFloat bid = bids[s].At(level);
      best += valuation(s) * bid / (bid - bids[s].offset) - bid;
    }
    return Max(static_cast<double>(best) - round.outcomes[player].payoff[r], 0);
  }

 private:
  const v1::Kelly& auction_;
  Batch totals_{auction_.quantities_size(), replica_count()};  // Bids plus barrier.
  Batch inverse_ = totals_;
};

// The best fixed bid depends on every past total, so no running statistic gives exact regret.
class Kelly final : public Game {
 public:
  Kelly(const v1::Kelly& auction, std::vector<Role> roles)
      : Game("Kelly auction", std::move(roles), {.exact_regret = false}), auction_(auction) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<KellyEvaluator>(*this, block, auction_);
  }

  std::optional<Point> GetEquilibrium() const override { return FindKellyEquilibrium(auction_); }

  // The payoff is concave in the player's bids, so its minimum is at a corner: no bid, or the whole
  // budget on one resource on which every rival also bids its whole budget.
  double GetWorstPayoff(int player) const override {
    const double bids = std::ranges::fold_left(auction_.budgets(), 0.0, std::plus<>());
    double worst = 0;
    for (int s = 0; s < auction_.quantities_size(); ++s) {
      const double per_bid =
          auction_.gains(player) * auction_.quantities(s) / (auction_.barriers(s) + bids);
      worst = Min(worst, (per_bid - 1) * auction_.budgets(player));
    }
    return worst;
  }

  std::vector<double> GetMonotoneWeights() const override {
    const double min_gain = std::ranges::min(auction_.gains());
    std::vector<double> weights;
    for (const double gain : auction_.gains()) weights.push_back(min_gain / gain);
    return weights;
  }

 private:
  v1::Kelly auction_;
};

}  // namespace

template <>
GameOr Make(const v1::Kelly& parameters) {
  const int resources = parameters.quantities_size();
  HANNAN_RETURN_IF_ERROR(CheckPlayerCount("gains", parameters.gains_size()));
  HANNAN_RETURN_IF_ERROR(CheckLength("budgets", parameters.budgets_size(), parameters.gains_size(),
                                     "bidder in `gains`"));
  if (resources == 0) {
    return PrependField("quantities", Invalid("needs one entry for each resource"));
  }
  HANNAN_RETURN_IF_ERROR(
      CheckLength("barriers", parameters.barriers_size(), resources, "resource in `quantities`"));
  HANNAN_RETURN_IF_ERROR(CheckEach("gains", parameters.gains(), CheckPositive));
  HANNAN_RETURN_IF_ERROR(CheckEach("budgets", parameters.budgets(), CheckPositive));
  HANNAN_RETURN_IF_ERROR(CheckEach("quantities", parameters.quantities(), CheckPositive));
  HANNAN_RETURN_IF_ERROR(CheckEach("barriers", parameters.barriers(), CheckPositive));
  std::vector<Role> roles;
  for (const double budget : parameters.budgets()) {
    roles.push_back({absl::StrCat("Bidder ", roles.size()), ActionSet::Budget(resources, budget)});
  }
  return std::make_unique<Kelly>(parameters, std::move(roles));
}

}  // namespace hannan
