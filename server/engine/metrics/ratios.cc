// The game-specific metrics; see RatioDefinition.
#include <cmath>

#include "common/loops.h"
#include "server/engine/metrics/metric_set.h"

namespace hannan {
namespace {

class RatioMetric final : public Metric {
 public:
  RatioMetric(RatioDefinition definition, const ReplicaBlock& block)
      : definition_(std::move(definition)),
        first_round_(definition_.window == 0 ? 1 : block.rounds - definition_.window + 1),
        stable_for_(definition_.window == 0 ? 0 : block.stable_for),
        numerator_(1, block.replicas.count),
        denominator_(numerator_),
        numerator_sum_(numerator_),
        denominator_sum_(numerator_),
        stable_numerator_sum_(numerator_),
        stable_denominator_sum_(numerator_) {}

  void Add(const Round& round) override {
    if (stable_for_ > 0) AddToStableWindow(round);
    if (round.number < first_round_) return;
    definition_.write_terms(round, numerator_, denominator_);
    ForEach(numerator_sum_.size(), [this](Index r) {
      numerator_sum_[r] += numerator_[r];
      denominator_sum_[r] += denominator_[r];
    });
  }

  void Read(const Round& round, MetricWriter& out) const override {
    out.Write(definition_.name, definition_.player, [&](Index r) {
      const bool converged = round.HasConverged(stable_for_, r);
      const double denominator = (converged ? stable_denominator_sum_ : denominator_sum_)[r];
      return denominator == 0
                 ? NAN
                 : (converged ? stable_numerator_sum_ : numerator_sum_)[r] / denominator;
    });
  }

 private:
  // Accumulates the window of a replica that stops early, which is the end of its stable rounds.
  void AddToStableWindow(const Round& round) {
    const int cutoff_round = round.number - 1 - std::max(stable_for_ - definition_.window, 0);
    if (cutoff_round >= min_changed_at_ && round.number % 256 == 0) {
      min_changed_at_ = round.number;
      for (const Index r : round.playing) {
        min_changed_at_ = std::min(min_changed_at_, round.changed_at[r]);
      }
    }
    if (cutoff_round < min_changed_at_) return;
    definition_.write_terms(round, numerator_, denominator_);
    ForEach(
        numerator_sum_.size(), [this, cutoff_round, changed = round.changed_at.data()](Index r) {
          const double keep_factor = changed[r] < cutoff_round ? 1 : 0;
          stable_numerator_sum_[r] = keep_factor * stable_numerator_sum_[r] + numerator_[r];
          stable_denominator_sum_[r] = keep_factor * stable_denominator_sum_[r] + denominator_[r];
        });
  }

  RatioDefinition definition_;
  int first_round_;
  int stable_for_;
  int min_changed_at_ = 0;  // A lower bound on changed_at in the playing replicas.
  Batch numerator_, denominator_, numerator_sum_, denominator_sum_, stable_numerator_sum_,
      stable_denominator_sum_;
};

}  // namespace

void AddGameMetrics(const Evaluator& evaluator, Metrics& out) {
  for (RatioDefinition& definition : evaluator.GetRatioMetrics()) {
    out.push_back(std::make_unique<RatioMetric>(std::move(definition), evaluator.block()));
  }
  evaluator.AddMetrics(out);
}

}  // namespace hannan
