#include "server/engine/feedback/feedback_channel.h"

#include "common/status.h"

namespace hannan {

absl::StatusOr<FeedbackChannel> FeedbackChannel::Create(const v1::FeedbackSpec& spec,
                                                        const Seat& seat, const RandomKeys& keys) {
  HANNAN_ASSIGN_OR_RETURN(
      auto noise, PrependField("noise", Noise::Create(spec.noise(), keys, seat.feedback_rows(),
                                                      seat.replicas)));
  HANNAN_RETURN_IF_ERROR(CheckDelayAndLoss(spec));
  FeedbackChannel channel(seat, std::move(noise));
  if (seat.max_delay) channel.delay_queue_ = std::make_unique<DelayQueue>(spec, seat, keys);
  return channel;
}

FeedbackChannel::FeedbackChannel(const Seat& seat, std::unique_ptr<Noise> noise)
    : player_(seat.player),
      round_count_(seat.rounds),
      kind_(seat.feedback),
      noise_(std::move(noise)),
      noisy_(noise_ ? seat.feedback_rows() : 0, seat.replicas.count),
      reveals_actions_(!seat.revealed.empty()),
      is_group_(seat.group_size > 1) {}

Feedback& FeedbackChannel::Deliver(int round, const Batch& exact) {
  if (noise_) noise_->Add(round, exact, noisy_);
  const Batch& values = noise_ ? noisy_ : exact;
  return delay_queue_ ? delivered_.emplace(delay_queue_->Advance(round, values))
                      : delivered_.emplace(round, values);
}

const Feedback& FeedbackChannel::Deliver(const Round& round) {
  Feedback& feedback = Deliver(round.number, round.outcomes[player_].*GetOutcomeField());
  if (reveals_actions_) {
    feedback.profile =
        round.match_profiles.empty() ? &round.actions : &round.match_profiles[player_];
  }
  // A mechanism need not supply a context for the round after the last.
  if (!round.next_contexts.empty() && round.number < round_count_) {
    feedback.next_context = &round.next_contexts[player_];
  }
  if (!is_group_) feedback.playing = &round.playing;
  return feedback;
}

}  // namespace hannan
