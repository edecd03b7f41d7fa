#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "hannan/v1/play.pb.h"

namespace hannan {

// The outgoing side of one agent's stream. No method blocks or calls back into the caller.
class SeatLink {
 public:
  virtual ~SeatLink() = default;

  // `message` may be changed as soon as this returns.
  virtual void Send(const v1::ServerMessage& message) = 0;

  // Returns OK if the agent is a process of the user who runs the server. Otherwise returns
  // PermissionDeniedError with the reason why it needs a token.
  virtual absl::Status CheckServerUser() const {
    return absl::PermissionDeniedError("this connection needs a seat's token");
  }

  // The number of sent messages that are queued until the agent reads earlier ones.
  virtual int backlog() const = 0;

  // Ends the stream with `status` after what has been sent. The link must not be used again, and
  // delivers nothing more.
  virtual void Close(const absl::Status& status) = 0;
};

// Sends End, closes `link` and sets it to null. Does nothing if `link` is null.
inline void SendEnd(v1::End::Outcome outcome, const std::string& reason, int rounds_played,
                    SeatLink*& link, bool more = false) {
  if (link == nullptr) return;
  v1::ServerMessage message;
  message.mutable_end()->set_outcome(outcome);
  message.mutable_end()->set_reason(reason);
  message.mutable_end()->set_rounds_played(rounds_played);
  message.mutable_end()->set_more(more);
  link->Send(message);
  std::exchange(link, nullptr)->Close(absl::OkStatus());
}

// Receives the messages and events of an agent's stream.
class SeatListener {
 public:
  virtual ~SeatListener() = default;
  virtual void OnMessage(int seat, const v1::AgentMessage& message) = 0;
  // Called when the link's backlog falls to 0.
  virtual void OnDrained(int /*seat*/) {}
  // Called when the agent disconnects. Its link must not be used again.
  virtual void OnDisconnect(int seat) = 0;
};

// The result of an accepted Join: where to deliver the stream's messages.
struct Admission {
  SeatListener* listener;
  int seat;
};

}  // namespace hannan
