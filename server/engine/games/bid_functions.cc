#include "server/engine/games/bid_functions.h"

namespace hannan {
namespace {

// The match is divided into stages, each the last tenth of the rounds up to its end. A value's mean
// bid covers the latest complete stage in which that value was drawn, so the final means cover the
// last tenth of the match.
class BidFunctionMetric final : public Metric {
 public:
  BidFunctionMetric(const AuctionRules& rules, const Evaluator& evaluator,
                    const std::vector<Batch>& bids)
      : rules_(rules), game_(evaluator.game()), bids_(bids), state_(evaluator.block().state) {
    for (int end = evaluator.block().rounds; end > 0; end -= std::max(end / 10, 1)) {
      stage_ends_.push_back(end);
    }
    for (const ValueDistribution& values : rules.bidders) {
      cells_.emplace_back(evaluator.replica_count() * values.cells().size());
    }
  }

  void Add(const Round& round) override {
    for (int i = 0; i < game_.player_count(); ++i) {
      const ValueDistribution& values = rules_.bidders[i];
      const Context& context = round.contexts[i];
      for (Index r = 0; r < round.replica_count(); ++r) {
        if (state_ && round.state[r] != *state_) continue;
        Cell& cell = cells_[i][r * values.cells().size() + FindCell(values, context, r)];
        cell.sum += bids_[i][r];
        ++cell.count;
      }
    }
    if (round.number != stage_ends_.back()) return;
    stage_ends_.pop_back();
    for (std::vector<Cell>& cells : cells_) {
      for (Cell& cell : cells) cell = {.mean = cell.count > 0 ? cell.sum / cell.count : cell.mean};
    }
  }

  void Read(const Round& /*round*/, MetricWriter& out) const override {
    for (int i = 0; i < game_.player_count(); ++i) {
      const Index count = std::ssize(rules_.bidders[i].cells());
      const auto mean = [&](Index k, Index r) { return cells_[i][r * count + k].mean; };
      for (Index k = 0; k < count; ++k) {
        out.Write("bid", i, k, [&](Index r) { return mean(k, r); });
        out.SetTraits({.curve = true});
      }
      const std::vector<double>& equilibrium_bids = game_.role(i).equilibrium_bids;
      if (equilibrium_bids.empty()) continue;
      out.Write("bid_error", i, [&](Index r) {
        double squares = 0;
        double known_count = 0;
        for (Index k = 0; k < count; ++k) {
          const double error = mean(k, r) - equilibrium_bids[k];
          if (std::isnan(error)) continue;  // Below the reserve, or never drawn.
          squares += error * error;
          ++known_count;
        }
        return std::sqrt(squares / known_count);
      });
    }
  }

 private:
  struct Cell {
    double sum = 0, count = 0, mean = NAN;
  };

  static Index FindCell(const ValueDistribution& values, const Context& context, Index r) {
    // An observed state multiplies the levels.
    if (context.indices.rows() > 0) return context.indices[r] % std::ssize(values.levels());
    if (values.uniform()) return values.FindCell(context.values[r]);
    return std::ranges::find(values.levels(), context.values[r]) - values.levels().begin();
  }

  const AuctionRules& rules_;
  const Game& game_;
  const std::vector<Batch>& bids_;
  std::optional<int> state_;
  std::vector<int> stage_ends_;           // In descending order.
  std::vector<std::vector<Cell>> cells_;  // For each bidder, [replica][cell].
};

}  // namespace

std::unique_ptr<Metric> NewBidFunctionMetric(const AuctionRules& rules, const Evaluator& evaluator,
                                             const std::vector<Batch>& bids) {
  return std::make_unique<BidFunctionMetric>(rules, evaluator, bids);
}

}  // namespace hannan
