#pragma once

#include <memory>
#include <optional>

#include "client/sdk/message_handler.h"
#include "common/wire.h"

namespace hannan {

// The agent's state machine of play.proto for one match. It does no I/O, and outlives
// reconnections. Not thread-safe.
class AgentSession final : public MessageHandler {
 public:
  // `join` is the Join for the first stream. `make_player` must outlive the session.
  AgentSession(v1::Join join, const PlayerFactory& make_player)
      : initial_join_(std::move(join)), make_player_(make_player) {}

  v1::AgentMessage MakeJoinMessage() const override;

  // Fails if `message` is malformed or `make_player` fails. The caller handles End.
  absl::StatusOr<const v1::AgentMessage*> HandleMessage(const v1::ServerMessage& message) override;

  // Destroys the player, so that the session can join another match.
  void Reset() override;

  bool has_seat() const override { return player_ != nullptr; }

 private:
  absl::Status HandleSeat(const v1::Seat& seat);
  const v1::AgentMessage* PrepareAction(int round);
  void CatchUp(int round);
  TranscribingPlayer* transcriber() const {
    return dynamic_cast<TranscribingPlayer*>(player_.get());
  }
  absl::Status HandleFeedback(const v1::Feedback& feedback, const v1::Action* executed);

  v1::Join initial_join_;
  v1::Join join_ = initial_join_;
  const PlayerFactory& make_player_;
  Seat seat_;
  std::vector<int> report_rounds_;
  std::unique_ptr<Player> player_;
  int last_acted_round_ = 0;  // The round of actions_ and reply_.
  int last_observed_round_ = 0;
  std::optional<Actions> actions_, executed_actions_;
  std::optional<Context> context_;       // For the next Act.
  std::optional<Context> next_context_;  // For the next Observe.
  std::optional<FeedbackReader> reader_;
  v1::AgentMessage reply_;
  int transcript_length_ = 0;        // Including the entries in reply_.
  bool is_transcript_sent_ = false;  // Whether the entries in reply_ were sent on this stream.
  bool is_recalling_ = false;        // Whether the player may still lack stored entries.
};

}  // namespace hannan
