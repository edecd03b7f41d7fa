#include "server/engine/feedback/delay_queue.h"

#include "common/limits.h"
#include "common/loops.h"
#include "common/status.h"

namespace hannan {
namespace {

constexpr std::int32_t kNotPending = limits::kMaxDelay + 1;  // Lost, or already delivered.

int GetDelayLowerBound(const v1::Delay& delay) {
  return delay.has_fixed() ? delay.fixed() : delay.min();
}
int GetDelayUpperBound(const v1::Delay& delay) {
  return delay.has_fixed() ? delay.fixed() : delay.max();
}

}  // namespace

std::optional<int> GetMaxDelay(const v1::FeedbackSpec& spec) {
  if (GetDelayUpperBound(spec.delay()) <= 0 && spec.loss() == 0 && spec.update_every() <= 1) {
    return std::nullopt;
  }
  return std::clamp(GetDelayUpperBound(spec.delay()), 0, limits::kMaxDelay);
}

absl::Status CheckDelayAndLoss(const v1::FeedbackSpec& spec) {
  const v1::Delay& delay = spec.delay();
  if (delay.has_fixed() && (delay.min() != 0 || delay.max() != 0)) {
    return PrependField(
        "delay", Invalid("has both `fixed` and a range; expected {fixed: n} or {min: m, max: n}"));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange(delay.has_fixed() ? "delay.fixed" : "delay.min",
                                    GetDelayLowerBound(delay), 0, limits::kMaxDelay));
  HANNAN_RETURN_IF_ERROR(CheckRange("delay.max", GetDelayUpperBound(delay),
                                    GetDelayLowerBound(delay), limits::kMaxDelay));
  HANNAN_RETURN_IF_ERROR(CheckRange("loss", spec.loss(), 0, 1));
  return CheckRange("update_every", spec.update_every(), 0, limits::kMaxRounds);
}

DelayQueue::DelayQueue(const v1::FeedbackSpec& spec, const Seat& seat, const RandomKeys& keys)
    : spec_(spec),
      uniforms_(keys, Purpose::kDelivery, 2, seat.replicas),
      phases_(1, seat.replicas.count),
      delays_(*seat.max_delay + 1, seat.replicas.count, kNotPending),
      source_rounds_(phases_),
      values_(seat, seat.feedback_rows()) {
  UniformStream phases(keys, Purpose::kPhase, 1, seat.replicas);
  for (Index r = 0; r < phases_.size(); ++r) {
    phases_[r] = static_cast<std::int32_t>(phases.At(1)[r] * spec.update_every());
  }
}

void DelayQueue::SampleDelays(int round) {
  const double* delay_variates = uniforms_.At(round);
  const double* loss_variates = delay_variates + phases_.size();
  const int min_delay = GetDelayLowerBound(spec_.delay());
  const double delay_count = GetDelayUpperBound(spec_.delay()) - min_delay + 1;
  const int phase = round % std::max(spec_.update_every(), 1);
  std::int32_t* delays = &delays_(round % delays_.rows(), 0);
  ForEach(phases_.size(), [=, phases = phases_.data(), loss = spec_.loss()](Index r) {
    const std::int32_t sampled_delay =
        min_delay + static_cast<std::int32_t>(delay_variates[r] * delay_count);
    const std::int32_t effective_delay = loss_variates[r] < loss ? kNotPending : sampled_delay;
    delays[r] = phases[r] == phase ? effective_delay : kNotPending;
  });
}

Feedback DelayQueue::Advance(int round, const Batch& values) {
  SampleDelays(round);
  source_rounds_.Fill(0);
  const auto slot_count = static_cast<int>(delays_.rows());
  // The oldest due round is written last.
  for (int age = GetDelayLowerBound(spec_.delay()); age < std::min(slot_count, round); ++age) {
    ForEach(source_rounds_.size(), [=, sources = source_rounds_.data(),
                                    delays = &delays_((round - age) % slot_count, 0)](Index r) {
      const std::int32_t current_source = sources[r];
      sources[r] = delays[r] <= age ? round - age : current_source;
    });
  }
  for (Index r = 0; r < source_rounds_.size(); ++r) {
    if (source_rounds_[r] != 0) delays_(source_rounds_[r] % slot_count, r) = kNotPending;
  }
  const Feedback timing{.round = round, .values = values, .source_rounds = &source_rounds_};
  return {
      .round = round, .values = values_.Recall(timing, values), .source_rounds = &source_rounds_};
}

}  // namespace hannan
