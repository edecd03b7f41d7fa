#pragma once

#include <string>

#include "hannan/v1/play.pb.h"

namespace hannan {

// Translates the ServerMessages of one seat into the messages of docs/json-protocol.md. It does no
// I/O, and is not thread-safe.
class JsonEncoder {
 public:
  // Returns the `start`, `feedback` or `end` message for `message` as one line without a newline,
  // or an empty string if it has none. `details`, if not null, becomes the field "details".
  std::string Encode(const v1::ServerMessage& message,
                     const google::protobuf::Message* details = nullptr);

  // Returns the `act` message for next_round().
  std::string EncodeAct() const;

  // Records the agent's action for next_round(), which that round's feedback repeats.
  void SetAction(const v1::Action& action);

  // The last Seat message. It has no replicas before the first.
  const v1::Seat& seat() const { return seat_; }
  // The argument of the last call of SetAction.
  const v1::Action& action() const { return action_; }
  // The first round whose feedback has not been encoded, or 0 before the first Seat.
  int next_round() const { return next_round_; }
  // Whether the server waits for the action of next_round().
  bool is_action_due() const { return is_action_due_; }
  bool is_catching_up() const { return is_catching_up_; }

 private:
  std::string EncodeFeedback(const v1::Feedback& feedback, const v1::Action& chosen_action,
                             const v1::Context& context, const v1::Context& next_context) const;

  v1::Seat seat_;
  v1::Action action_;
  v1::Context context_;  // For next_round_.
  int next_round_ = 0;
  bool is_action_due_ = false;
  bool is_catching_up_ = false;
};

}  // namespace hannan
