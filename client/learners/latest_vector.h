#pragma once

#include "client/learners/rule.h"

namespace hannan {

// The last vector that each replica received; zeros before the first.
class LatestVector {
 public:
  explicit LatestVector(const Seat& seat) : arrivals_(seat), latest_(MakeActionBatch(seat)) {}

  void Update(const Feedback& feedback) {
    const Batch& arrived = arrivals_.Update(feedback);
    ForEachCell(latest_, [&](Index k, Index r) {
      latest_(k, r) = (1 - arrived[r]) * latest_(k, r) + feedback.values(k, r);
    });
  }

  const Batch& get() const { return latest_; }

  void Declare(State& state) { state.Add("latest", latest_); }

 private:
  ArrivalMask arrivals_;
  Batch latest_;
};

}  // namespace hannan
