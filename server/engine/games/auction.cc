// A sealed-bid auction of one good. The highest bid wins, if it reaches any reserve. Tied bidders
// each get an equal share of a win, and pay that share of its price.
#include "common/random.h"
#include "common/rows.h"
#include "server/engine/games/bid_functions.h"
#include "server/engine/games/games.h"
#include "server/engine/games/grid.h"
#include "server/engine/model/dynamic_regret.h"

namespace hannan {
namespace {

class AuctionEvaluator final : public Evaluator {
 public:
  AuctionEvaluator(const Game& game, const ReplicaBlock& block, const AuctionRules& rules)
      : Evaluator(game, block),
        rules_(rules),
        draws_(block.key, Purpose::kValue, player_count(), block.replicas) {
    for (int i = 0; i < player_count(); ++i) {
      values_[i].Fill(rules.bidders[i].lower());
      budgets_left_[i].Fill(rules.has_budgets() ? rules.spec.budgets(i) : HUGE_VAL);
    }
  }

  void WriteContexts(int round, std::vector<Context>& contexts) override {
    const double* u = draws_.At(round);
    for (int i = 0; i < player_count(); ++i) {
      Context& context = contexts[i];
      for (Index r = 0; r < replica_count(); ++r) {
        const auto [value, level] = rules_.bidders[i].Draw(*u++);
        context.values[r] = value;
        if (context.indices.rows() > 0) context.indices[r] = static_cast<std::int32_t>(level);
      }
      if (rules_.has_budgets()) {
        std::ranges::copy(budgets_left_[i].cells(), context.values.row(1).begin());
      }
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    for (Batch* bid : {&top_bid_, &second_bid_}) bid->Fill(-HUGE_VAL);
    for (Batch* count : {&top_count_, &second_count_}) count->Fill(0);
    for (int i = 0; i < player_count(); ++i) {
      if (rules_.has_private_values()) {
        std::copy_n(inputs.contexts[i].values.data(), replica_count(), values_[i].data());
      }
      AddBids(inputs.actions[i], i);
    }
    for (int i = 0; i < player_count(); ++i) {
      FindHighestRivalBid(i);
      if (!rules_.grid.empty()) ComputePayoffVector(i, outputs.outcomes[i].vector);
      ComputePayoffs(i, outputs.outcomes[i].payoff);
    }
  }

  // On an interval, the best response is an endpoint or the lowest winning bid, whose payoff may be
  // only a supremum.
  double ComputeBestResponseGain(const Round& round, int i, Index r) const override {
    if (!rules_.grid.empty()) return Evaluator::ComputeBestResponseGain(round, i, r);
    const double rival = rival_bids_[i][r];
    const auto payoff_at = [&](double bid) {
      return payment_rule_.ComputePayoff(
          values_[i][r], bid, rival,
          payment_rule_.ComputeAllocation(bid, rival, tie_shares_[i][r]));
    };
    double best = Max(payoff_at(rules_.min_bid), payoff_at(rules_.max_bid));
    if (const double min_winning_bid = Max(rival, payment_rule_.min_price);
        rival < rules_.max_bid && min_winning_bid <= rules_.max_bid) {
      best = Max(best, payment_rule_.ComputePayoff(values_[i][r], min_winning_bid, rival, 1));
    }
    return Max(best - round.outcomes[i].payoff[r], 0);
  }

  // On an interval, regret is available only in a second-price auction, where bidding the value is
  // a best response in every round.
  std::unique_ptr<RegretTracker> NewRegretTracker(int player) const override {
    if (!rules_.grid.empty()) return Evaluator::NewRegretTracker(player);
    return std::make_unique<DynamicRegret>(*this, player);
  }

  std::vector<RatioDefinition> GetRatioMetrics() const override {
    if (!rules_.has_ratio_metrics) return {};
    const auto revenue = [this](const Round& /*round*/, Batch& numerator, Batch& denominator) {
      numerator.Fill(0);
      for (const Batch& payment : payments_) Axpy(1, payment, numerator);
      denominator.Fill(1);
    };
    const auto efficiency = [this](const Round& /*round*/, Batch& numerator, Batch& denominator) {
      numerator.Fill(0);
      denominator.Fill(-HUGE_VAL);
      ForEachRow(player_count(), replica_count(), [&](Index i, Index r) {
        numerator[r] += allocations_[i][r] * values_[i][r];
        denominator[r] = Max(denominator[r], values_[i][r]);
      });
    };
    std::vector<RatioDefinition> ratios = {{.name = "revenue", .write_terms = revenue},
                                           {.name = "efficiency", .write_terms = efficiency}};
    for (int i = 0; rules_.has_budgets() && i < player_count(); ++i) {
      ratios.push_back({"spending", i, 0,
                        [this, i](const Round& /*round*/, Batch& numerator, Batch& denominator) {
                          numerator = payments_[i];
                          denominator.Fill(1);
                        }});
    }
    return ratios;
  }

  void AddMetrics(Metrics& out) const override {
    if (rules_.has_private_values()) out.push_back(NewBidFunctionMetric(rules_, *this, bids_));
  }

 private:
  void AddBids(const Actions& actions, int i) {
    Batch& bids = bids_[i];
    for (Index r = 0; r < actions.indices.size(); ++r) bids[r] = rules_.grid[actions.indices[r]];
    if (rules_.grid.empty()) bids = actions.points;
    ForEach(replica_count(), [&, &budget_left = budgets_left_[i]](Index r) {
      const double bid = bids[r] = Min(bids[r], budget_left[r]);
      const double first = top_bid_[r], top_count = top_count_[r], second = second_bid_[r],
                   second_count = second_count_[r];
      const double next_second_count = bid > second ? 1 : second_count + (bid == second ? 1 : 0);
      second_bid_[r] = bid == first ? second : Max(second, Min(bid, first));
      second_count_[r] =
          bid > first ? top_count : (bid == first ? second_count : next_second_count);
      top_bid_[r] = Max(first, bid);
      top_count_[r] = bid > first ? 1 : top_count + (bid == first ? 1 : 0);
    });
  }

  void FindHighestRivalBid(int i) {
    ForEach(replica_count(), [&, &bids = bids_[i], &rival = rival_bids_[i],
                              &tie = tie_shares_[i]](Index r) {
      const double first = top_bid_[r], second = second_bid_[r], second_count = second_count_[r];
      const double top_rival_count = top_count_[r] - (bids[r] == first ? 1 : 0);
      rival[r] = top_rival_count > 0 ? first : second;
      tie[r] = 1 / (1 + (top_rival_count > 0 ? top_rival_count : second_count));
    });
  }

  void ComputePayoffVector(int i, Batch& v) const {
    ForEachCell(v, [&v, payment_rule = payment_rule_, grid = rules_.grid.data(),
                    value = values_[i].data(), budget_left = budgets_left_[i].data(),
                    rival = rival_bids_[i].data(), tie = tie_shares_[i].data()](Index k, Index r) {
      const double bid = Min(grid[k], budget_left[r]);
      v(k, r) = payment_rule.ComputePayoff(value[r], bid, rival[r],
                                           payment_rule.ComputeAllocation(bid, rival[r], tie[r]));
    });
  }

  void ComputePayoffs(int i, Batch& payoff) {
    ForEach(replica_count(), [&, i, payment_rule = payment_rule_](Index r) {
      const double bid = bids_[i][r];
      const double rival = rival_bids_[i][r];
      const double allocation = allocations_[i][r] =
          payment_rule.ComputeAllocation(bid, rival, tie_shares_[i][r]);
      payoff[r] = payment_rule.ComputePayoff(values_[i][r], bid, rival, allocation);
      budgets_left_[i][r] -= payments_[i][r] =
          allocation * payment_rule.ComputePrice(bid, rival) + payment_rule.all_pay_weight * bid;
    });
  }

  const AuctionRules& rules_;
  PaymentRule payment_rule_{rules_};
  UniformStream draws_;
  // The highest and the second-highest distinct bid, and the number of bidders who made each.
  Batch top_bid_{1, replica_count()}, second_bid_ = top_bid_, top_count_ = top_bid_,
                                      second_count_ = top_bid_;
  // These have a batch for each bidder.
  std::vector<Batch> values_ = std::vector(player_count(), top_bid_), bids_ = values_,
                     budgets_left_ = values_;
  // The highest rival bid, and the bidder's allocation if it ties with that bid.
  std::vector<Batch> rival_bids_ = values_, tie_shares_ = values_, allocations_ = values_,
                     payments_ = values_;
};

GameCapabilities GetAuctionCapabilities(const AuctionRules& rules) {
  const bool grid = !rules.grid.empty();
  const bool all_have_levels = std::ranges::none_of(
      rules.bidders, [](const auto& values) { return values.levels().empty(); });
  const bool fixed = !rules.has_private_values() && !rules.has_budgets();
  // A bid's effect on later rounds is unknown.
  return {.vectors = grid,
          .fixed = fixed,
          .best_responses = !rules.has_budgets(),
          .nash_gap = fixed,
          .regret = !rules.has_budgets() &&
                    (grid ? all_have_levels : rules.spec.price() == v1::Auction::PRICE_SECOND)};
}

std::vector<Role> MakeBidderRoles(const AuctionRules& rules, const Role& base_role) {
  std::vector<Role> roles =
      MakeNumberedRoles("Bidder", base_role, static_cast<int>(rules.bidders.size()));
  for (int i = 0; i < std::ssize(roles) && !GetAuctionCapabilities(rules).fixed; ++i) {
    Role& role = roles[i];
    role.context = rules.has_budgets() ? ContextForm{{"value", "budget"}}
                                       : ContextForm{{"value"}, rules.bidders[i].levels()};
    role.action_values = rules.grid;
    if (!rules.has_private_values()) continue;
    role.bid_values = rules.bidders[i].cells();
    for (const double value : role.bid_values) {
      const std::optional<double> bid = ComputeBayesNashBid(rules.spec, rules.bidders, i, value);
      if (bid) role.equilibrium_bids.push_back(*bid);
    }
  }
  return roles;
}

class Auction final : public Game {
 public:
  Auction(AuctionRules rules, const Role& base_role)
      : Game(kTitles[rules.spec.price() - 1], MakeBidderRoles(rules, base_role),
             GetAuctionCapabilities(rules)),
        rules_(std::move(rules)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<AuctionEvaluator>(*this, block, rules_);
  }

  // The worst case has the bidder's lowest value. The bidder makes the highest bid, against the
  // next lower bid or in a tie with one or all rivals, or it loses.
  double GetWorstPayoff(int player) const override {
    const PaymentRule payment_rule(rules_);
    const ValueDistribution& values = rules_.bidders[player];
    const double value =
        values.levels().empty() ? values.lower() : std::ranges::min(values.levels());
    const double bid = rules_.max_bid;
    const double allocation = payment_rule.ComputeAllocation(bid, -HUGE_VAL, 1);
    if (player_count() == 1) {
      return Min(payment_rule.ComputePayoff(value, bid, -HUGE_VAL, allocation),
                 rules_.reserve > rules_.min_bid ? 0 : HUGE_VAL);
    }
    const double next = rules_.grid.empty() ? bid : rules_.grid.rbegin()[1];
    return std::min({payment_rule.ComputePayoff(value, bid, next, allocation),
                     payment_rule.ComputePayoff(value, bid, bid, allocation / 2),
                     payment_rule.ComputePayoff(value, bid, bid, allocation / player_count()),
                     payment_rule.ComputePayoff(value, next, bid, 0)});
  }

 private:
  static constexpr const char* kTitles[] = {"First-price auction", "Second-price auction",
                                            "All-pay auction"};

  AuctionRules rules_;
};

}  // namespace

GameOr MakeAuction(const v1::Auction& parameters, const FormatOptions& format) {
  if (parameters.price() == v1::Auction::PRICE_UNSPECIFIED) {
    return PrependField("price", Invalid("must be set, to first, second or all_pay"));
  }
  AuctionRules rules{.spec = parameters, .has_ratio_metrics = format.extended_metrics};
  HANNAN_ASSIGN_OR_RETURN(rules.bidders, ValueDistribution::Read(parameters));
  const auto bidders = static_cast<int>(rules.bidders.size());
  if (rules.has_budgets()) {
    HANNAN_RETURN_IF_ERROR(CheckLength("budgets", parameters.budgets_size(), bidders, "bidder"));
    HANNAN_RETURN_IF_ERROR(CheckEach("budgets", parameters.budgets(), CheckPositive));
  }

  const v1::Range& bids = parameters.bids();
  const bool interval =
      bids.has_count() ? bids.count() == 0 : parameters.has_bids() && rules.has_private_values();
  const double top_value = std::ranges::max(rules.bidders, {}, &ValueDistribution::upper).upper();
  rules.min_bid = bids.lower();
  rules.max_bid = bids.has_upper() ? bids.upper() : top_value;
  const int count = bids.has_count() ? bids.count() : 21;
  HANNAN_ASSIGN_OR_RETURN(Role role,
                          PrependField("bids", MakeGridRole(rules.min_bid, rules.max_bid,
                                                            interval ? 2 : count, bidders)));
  if (interval) {
    role = Role{.actions = ActionSet::Box({rules.min_bid}, {rules.max_bid})};
  } else {
    rules.grid = role.grid_values;
    rules.max_bid = rules.grid.back();
  }
  if (parameters.has_reserve()) {
    HANNAN_RETURN_IF_ERROR(
        CheckRange("reserve", parameters.reserve(), -limits::kMaxMagnitude, rules.max_bid));
    rules.reserve = parameters.reserve();
    for (const double bid : rules.grid) {  // Snap to a grid bid within rounding error.
      if (std::abs(bid - rules.reserve) <= 1e-12 * (rules.max_bid - rules.min_bid)) {
        rules.reserve = bid;
      }
    }
  }
  return std::make_unique<Auction>(std::move(rules), role);
}

}  // namespace hannan
