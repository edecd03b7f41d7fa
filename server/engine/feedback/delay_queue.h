#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/history.h"
#include "common/random.h"
#include "hannan/v1/spec.pb.h"

namespace hannan {

// Returns Seat::max_delay for `spec`: nullopt if feedback is never delayed, lost or skipped.
std::optional<int> GetMaxDelay(const v1::FeedbackSpec& spec);
absl::Status CheckDelayAndLoss(const v1::FeedbackSpec& spec);

// Delays, drops or skips feedback, independently in each replica. In each round a replica receives
// at most one round's feedback: the oldest that is due. No feedback waits longer than the maximum
// delay, because all older feedback has been delivered by then.
class DelayQueue {
 public:
  // `spec` must pass CheckDelayAndLoss and outlive the queue. seat.max_delay must be set.
  DelayQueue(const v1::FeedbackSpec& spec, const Seat& seat, const RandomKeys& keys);

  // Enqueues the values of `round`, and returns the feedback that is due. Must be called for each
  // round in order. The result is valid until the next call.
  Feedback Advance(int round, const Batch& values);

 private:
  void SampleDelays(int round);

  const v1::FeedbackSpec& spec_;
  UniformStream uniforms_;
  IndexBatch phases_;
  IndexBatch delays_;  // Row round % rows() holds that round's delay, or kNotPending.
  IndexBatch source_rounds_;
  History<double> values_;
};

}  // namespace hannan
