// Bertrand competition with logit demand: u_i = (p_i - c_i) * share_i, on a grid or an interval.
#include "common/kernels/kernels.h"
#include "common/loops.h"
#include "common/rows.h"
#include "server/engine/games/grid.h"
#include "server/engine/games/logit_market.h"
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

// Joint profit on a scale from 0 at the Nash prices to 1 at the monopoly prices.
class LastProfitGain final : public Metric {
 public:
  LastProfitGain(double nash, double monopoly) : nash_(nash), monopoly_(monopoly) {}

  void Read(const Round& round, MetricWriter& out) const override {
    out.Write("profit_gain_last", kWholeGame, [&](Index r) {
      double total = 0;
      for (const Outcome& outcome : round.outcomes) total += outcome.payoff[r];
      return (total - nash_) / (monopoly_ - nash_);
    });
  }

 private:
  double nash_, monopoly_;
};

class Pricing : public Game {
 public:
  const LogitMarket& market() const { return market_; }
  double lower() const { return lower_; }
  double upper() const { return upper_; }

  // Profit has a single peak in the own price, and moves one way with the rivals' prices.
  double GetWorstPayoff(int player) const override {
    double worst = HUGE_VAL;
    for (const double rival_price : {lower_, upper_}) {
      double other_weight = 1;
      for (int j = 0; j < player_count(); ++j) {
        other_weight += j == player ? 0 : Exp(market_.GetLogWeight(j, rival_price));
      }
      for (const double price : {lower_, upper_}) {
        worst = Min(worst, market_.ComputeProfit(player, price, other_weight));
      }
    }
    return worst;
  }

  std::vector<RatioDefinition> DefineProfitGain(const ReplicaBlock& block) const {
    if (!has_collusion_gain()) return {};
    const auto write_terms = [this](const Round& round, Batch& numerator, Batch& denominator) {
      ForEach(numerator.size(), [&, &first = round.outcomes[0].payoff, nash = nash_profit_,
                                 monopoly = monopoly_profit_](Index r) {
        numerator[r] = first[r] - nash;
        denominator[r] = monopoly - nash;
      });
      for (const Outcome& outcome : std::span(round.outcomes).subspan(1)) {
        Axpy(1, outcome.payoff, numerator);
      }
    };
    return {{"profit_gain", kWholeGame, window_ > 0 ? window_ : std::max(block.rounds / 10, 1),
             write_terms}};
  }

  void AddLastProfitGain(Metrics& out) const {
    if (!has_collusion_gain()) return;
    out.push_back(std::make_unique<LastProfitGain>(nash_profit_, monopoly_profit_));
  }

 protected:
  Pricing(LogitMarket market, const Role& role, GameCapabilities capabilities, double lower,
          double upper, int window)
      : Game("Logit pricing", MakeNumberedRoles("Firm", role, market.firm_count()), capabilities),
        market_(std::move(market)),
        lower_(lower),
        upper_(upper),
        window_(window) {}

  LogitMarket market_;
  double lower_, upper_;
  std::vector<double> nash_prices_ = market_.ComputeNashPrices();

 private:
  // False with one firm.
  bool has_collusion_gain() const {
    return monopoly_profit_ - nash_profit_ > 1e-9 * monopoly_profit_;
  }

  int window_;
  double nash_profit_ = market_.ComputeJointProfit(nash_prices_);
  double monopoly_profit_ = market_.ComputeJointProfit(market_.ComputeMonopolyPrices());
};

// Computes the market shares from each firm's logit weight w.
class LogitEvaluator : public Evaluator {
 public:
  LogitEvaluator(const Pricing& pricing, const ReplicaBlock& block)
      : Evaluator(pricing, block), pricing_(pricing) {}

  std::vector<RatioDefinition> GetRatioMetrics() const override {
    return pricing_.DefineProfitGain(block());
  }
  void AddMetrics(Metrics& out) const override { pricing_.AddLastProfitGain(out); }

 protected:
  // Uses prefix and suffix sums, because subtracting a dominant firm's w from the total would lose
  // all precision.
  void SumOtherWeights() {
    sum_.Fill(1);
    for (int i = 0; i < player_count(); ++i) {
      other_weights_[i] = sum_;
      Axpy(1, weights_[i], sum_);
    }
    sum_.Fill(0);
    for (int i = player_count() - 1; i >= 0; --i) {
      Axpy(1, sum_, other_weights_[i]);
      Axpy(1, weights_[i], sum_);
    }
  }

  const Pricing& pricing_;
  const LogitMarket& market_ = pricing_.market();
  Batch sum_{1, replica_count()};
  // For each firm: its w, and 1 plus its rivals'.
  std::vector<Batch> weights_ = std::vector(player_count(), sum_), other_weights_ = weights_;
};

class GridEvaluator final : public LogitEvaluator {
 public:
  GridEvaluator(const Pricing& pricing, const ReplicaBlock& block, const Batch& grid_weights)
      : LogitEvaluator(pricing, block), grid_weights_(grid_weights) {}

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    for (int i = 0; i < player_count(); ++i) {
      for (Index r = 0; r < replica_count(); ++r) {
        weights_[i][r] = grid_weights_(i, inputs.actions[i].indices[r]);
      }
    }
    SumOtherWeights();
    for (int i = 0; i < player_count(); ++i) {
      Batch& v = outputs.outcomes[i].vector;
      ForEachCell(v, [&v, &other_weight = other_weights_[i], w = &grid_weights_(i, 0),
                      p = prices_.data(), cost = market_.cost(i)](Index k, Index r) {
        v(k, r) = (p[k] - cost) * w[k] / (w[k] + other_weight[r]);
      });
      SelectRows(v, inputs.actions[i].indices, outputs.outcomes[i].payoff);
    }
  }

 private:
  const std::vector<double>& prices_ = pricing_.role(0).grid_values;
  const Batch& grid_weights_;
};

// Replaces GridEvaluator if the game is small enough for a payoff table, which is faster.
class PriceTableEvaluator final : public TableEvaluator {
 public:
  PriceTableEvaluator(const Pricing& pricing, const ReplicaBlock& block)
      : TableEvaluator(pricing, block, *pricing.table()), pricing_(pricing) {}

  std::vector<RatioDefinition> GetRatioMetrics() const override {
    return pricing_.DefineProfitGain(block());
  }
  void AddMetrics(Metrics& out) const override { pricing_.AddLastProfitGain(out); }

 private:
  const Pricing& pricing_;
};

class GridPricing final : public Pricing {
 public:
  GridPricing(LogitMarket market, const Role& grid, int window)
      : Pricing(std::move(market), grid, {}, grid.grid_values.front(), grid.grid_values.back(),
                window),
        grid_weights_(player_count(), grid.actions.size) {
    for (int i = 0; i < player_count(); ++i) {
      for (Index k = 0; k < grid.actions.size; ++k) {
        grid_weights_(i, k) = market_.GetLogWeight(i, grid.grid_values[k]);
      }
    }
    Exp(grid_weights_, grid_weights_);
    table_ = GetPayoffTable(*this);
  }

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    if (table_) return std::make_unique<PriceTableEvaluator>(*this, block);
    return std::make_unique<GridEvaluator>(*this, block, grid_weights_);
  }

  std::shared_ptr<const Table> table() const override { return table_; }

 private:
  Batch grid_weights_;  // A row for each firm, with its w at each price.
  std::shared_ptr<const Table> table_;
};

class IntervalEvaluator final : public LogitEvaluator {
 public:
  using LogitEvaluator::LogitEvaluator;

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    for (int i = 0; i < player_count(); ++i) {
      Batch& w = weights_[i];
      ForEach(w.size(), [&, i, &p = inputs.actions[i].points](Index r) {
        w[r] = market_.GetLogWeight(i, p[r]);
      });
      Exp(w, w);
    }
    SumOtherWeights();
    for (int i = 0; i < player_count(); ++i) {
      Outcome& outcome = outputs.outcomes[i];
      ForEach(replica_count(), [&, &p = inputs.actions[i].points, &w = weights_[i],
                                &other_weight = other_weights_[i], cost = market_.cost(i),
                                mu = market_.mu()](Index r) {
        const double total = w[r] + other_weight[r];
        const double share = w[r] / total;
        outcome.payoff[r] = (p[r] - cost) * share;
        outcome.vector[r] = share * (1 - (p[r] - cost) / mu * other_weight[r] / total);
      });
    }
  }

  // Profit has a single peak in the own price.
  double ComputeBestResponseGain(const Round& round, int player, Index r) const override {
    const double other_weight = other_weights_[player][r];
    const double best =
        Clamp(market_.ComputeBestPrice(player, other_weight), pricing_.lower(), pricing_.upper());
    return Max(market_.ComputeProfit(player, best, other_weight) - round.outcomes[player].payoff[r],
               0);
  }
};

// Profit is not concave in the own price, so no running statistic gives or bounds the regret.
class IntervalPricing final : public Pricing {
 public:
  IntervalPricing(LogitMarket market, double lower, double upper, int window)
      : Pricing(std::move(market), {.actions = ActionSet::Box({lower}, {upper})}, {.regret = false},
                lower, upper, window) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<IntervalEvaluator>(*this, block);
  }

  std::optional<Point> GetEquilibrium() const override {
    Point point;
    for (const double price : nash_prices_) {
      if (price < lower_ || price > upper_) return std::nullopt;
      point.push_back({price});
    }
    return point;
  }
};

}  // namespace

template <>
GameOr Make(const v1::Pricing& parameters) {
  HANNAN_ASSIGN_OR_RETURN(LogitMarket market, LogitMarket::Create(parameters));
  HANNAN_RETURN_IF_ERROR(CheckRange("window", parameters.window(), 0, limits::kMaxRounds));
  const double nash = std::ranges::min(market.ComputeNashPrices());
  const double monopoly = std::ranges::max(market.ComputeMonopolyPrices());
  const double margin = market.firm_count() > 1 ? (monopoly - nash) / 10 : market.mu();
  const v1::Range& prices = parameters.prices();
  const double lower = prices.has_lower() ? prices.lower() : nash - margin;
  const double upper = prices.has_upper() ? prices.upper() : monopoly + margin;
  for (int i = 0; i < market.firm_count(); ++i) {
    if (market.GetLogWeight(i, lower) > 500) {
      return PrependField("prices.lower",
                          Invalid("is too far below the qualities: quality - outside - lower "
                                  "may be at most 500 times mu"));
    }
  }
  const int count = prices.has_count() ? prices.count() : 2;
  HANNAN_ASSIGN_OR_RETURN(
      const Role grid,
      PrependField("prices", MakeGridRole(lower, upper, count, market.firm_count())));
  if (prices.has_count()) {
    return std::make_unique<GridPricing>(std::move(market), grid, parameters.window());
  }
  return std::make_unique<IntervalPricing>(std::move(market), lower, upper, parameters.window());
}

}  // namespace hannan
