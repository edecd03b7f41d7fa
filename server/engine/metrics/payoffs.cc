// The payoff and welfare metrics.
#include "server/engine/metrics/metric_set.h"

namespace hannan {
namespace {

class PayoffMetrics final : public Metric {
 public:
  PayoffMetrics(const Evaluator& evaluator, bool has_welfare)
      : game_(evaluator.game()), sums_(evaluator.payoffs()), has_welfare_(has_welfare) {}

  void Read(const Round& round, MetricWriter& out) const override {
    for (int i = 0; i < game_.seat_count(); ++i) {
      out.Write("payoff", i, [&](Index r) { return sums_.GetSum(i, r) / round.number; });
      out.SetTraits({.role = SeriesTraits::Role::kMeanPayoff});
    }
    if (!has_welfare_) return;
    out.Write("welfare", kWholeGame, [&](Index r) {
      return game_.SumOverPlayers(round.replica_count(), r, [&](int seat, Index lane) {
        return round.outcomes[seat].payoff[lane];
      });
    });
    out.Write("welfare_avg", kWholeGame, [&](Index r) { return sums_.GetTotal(r) / round.number; });
  }

 private:
  const Game& game_;
  const PayoffSums& sums_;
  bool has_welfare_;
};

}  // namespace

void AddPayoffMetrics(const MetricSet& set, const Evaluator& evaluator, Metrics& out) {
  out.push_back(std::make_unique<PayoffMetrics>(evaluator, set.has(v1::METRIC_GROUP_WELFARE)));
}

}  // namespace hannan
