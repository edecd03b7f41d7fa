#pragma once

#include "common/rows.h"
#include "server/engine/model/evaluator.h"

namespace hannan {

// Tracks regret against the best response of each round.
class DynamicRegret final : public RegretTracker {
 public:
  DynamicRegret(const Evaluator& evaluator, int player)
      : evaluator_(evaluator),
        player_(player),
        gains_(1, evaluator.lane_count(player)),
        sum_(gains_) {}

  void Add(const Round& round) override {
    evaluator_.WriteBestResponseGains(round, player_, gains_);
    Axpy(1, gains_, sum_);
  }
  double GetRegret(int /*rounds*/, Index r) const override { return sum_[r]; }
  void Declare(State& state) override { state.Add("sum", sum_); }

 private:
  const Evaluator& evaluator_;
  int player_;
  Batch gains_, sum_;
};

}  // namespace hannan
