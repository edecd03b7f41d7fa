#pragma once

#include <memory>
#include <optional>

#include "common/player.h"
#include "server/engine/feedback/delay_queue.h"
#include "server/engine/feedback/noise.h"
#include "server/engine/model/round.h"

namespace hannan {

// Computes one seat's feedback from a round. No other information about the game reaches the seat.
class FeedbackChannel {
 public:
  // `keys` has the seat's noise key, which the seat never learns. `spec` must outlive the channel.
  static absl::StatusOr<FeedbackChannel> Create(const v1::FeedbackSpec& spec, const Seat& seat,
                                                const RandomKeys& keys);

  void Prepare(int round) {
    if (noise_) noise_->Prepare(round);
  }

  // Call once for each evaluated round. The result is valid until the next round is evaluated.
  const Feedback& Deliver(const Round& round);
  // An alternative for a seat with no revealed actions. `exact` is the outcome's GetOutcomeField().
  Feedback& Deliver(int round, const Batch& exact);
  // Makes the next Deliver write its noisy values to `cells`, which has the size of `exact`.
  void UseNoiseBuffer(double* cells) { noisy_.UseExternalStorage(cells); }
  Batch Outcome::* GetOutcomeField() const {
    return kind_ == FeedbackKind::kBandit ? &Outcome::payoff : &Outcome::vector;
  }
  const Feedback& delivered() const { return *delivered_; }

 private:
  FeedbackChannel(const Seat& seat, std::unique_ptr<Noise> noise);

  int player_;
  int round_count_;
  FeedbackKind kind_;
  std::unique_ptr<Noise> noise_;
  Batch noisy_;
  std::unique_ptr<DelayQueue> delay_queue_;
  bool reveals_actions_;
  bool is_group_;
  std::optional<Feedback> delivered_;
};

}  // namespace hannan
