#pragma once

#include <functional>
#include <memory>

#include "client/sdk/agent.h"
#include "hannan/v1/play.pb.h"

namespace hannan {

// An agent at the level of play.proto's messages. It plays the successive matches of one lane, and
// outlives reconnections. One thread creates, calls and destroys it.
class MessageHandler {
 public:
  virtual ~MessageHandler() = default;

  // Returns the first message to write on a new stream.
  virtual v1::AgentMessage MakeJoinMessage() const = 0;
  // Returns the reply to `message`, which is valid until the next call, or nullptr if it needs
  // none. After an error the agent leaves the match.
  virtual absl::StatusOr<const v1::AgentMessage*> HandleMessage(
      const v1::ServerMessage& message) = 0;
  // Forgets the match, so that the handler can join another.
  virtual void Reset() = 0;
  virtual bool has_seat() const = 0;
  // Called last. An error replaces an OK result of the lane.
  virtual absl::Status Finish() { return absl::OkStatus(); }
};

// `join` is the Join for the lane's first stream. Several lanes may call it at once.
using HandlerFactory =
    std::function<absl::StatusOr<std::unique_ptr<MessageHandler>>(const v1::Join& join)>;

// As Play, with a handler for each lane in place of a player for each match.
absl::Status PlayMessages(const AgentOptions& options, const HandlerFactory& make_handler);

}  // namespace hannan
