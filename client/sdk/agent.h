#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/endpoint.h"
#include "common/player.h"
#include "hannan/v1/learner.pb.h"
#include "hannan/v1/play.pb.h"

// Plays a Player on a Hannan server.
namespace hannan {

struct AgentOptions {
  Endpoint endpoint;
  // The next six fields are those of Join in play.proto. `match` defaults to HANNAN_MATCH.
  std::string match;
  std::optional<int> seat;
  std::string name;
  bool plays_suggestion = false;
  bool reads_context = false;     // Set it if the player overrides See.
  bool reads_transcript = false;  // Set it if the player overrides TranscribingPlayer::Recall.
  // The maximum number of concurrent tournament matches, from 1 to 16. Each has its own thread and
  // player. The factory and the callbacks run on those threads, under one mutex.
  int matches_at_once = 1;
  // The timeout for connecting, and for reconnecting after a lost connection.
  double wait_seconds = 30;
  // Optional. Called at the end of each match with End.reason, which is often empty.
  std::function<void(const std::string&)> on_end;
  // Optional. Called before `on_end` with the number of rounds played. The spec's `stop` can make
  // that less than Seat::rounds.
  std::function<void(int)> on_rounds_played;
};

// A Player that stores a transcript with the match: see TranscriptEntry in play.proto.
class TranscribingPlayer : public Player {
 public:
  // Called after each Act. Returns the entries to send with the action.
  virtual std::vector<v1::TranscriptEntry> TakeTranscript() = 0;
  // Called on a new player with each entry that its seat already has, before any round.
  virtual void Recall(const v1::TranscriptEntry& /*entry*/) {}
};

// Creates the player for `seat`. `suggested` is the spec's learner for the seat. It should return
// UnimplementedError if the agent does not support the seat.
using PlayerFactory = std::function<absl::StatusOr<std::unique_ptr<Player>>(
    const Seat& seat, const v1::Learner& suggested)>;

// Joins a match, catches up on any rounds already played, and blocks until the match ends. It
// reconnects after a lost connection. In a tournament it plays every match, each with a new player.
//
// Returns OK if the match completed, AbortedError if the server stopped it early, or the error of
// the connection or of `make_player`. If one of several threads fails, the others play the
// remaining matches before its error is returned.
absl::Status Play(const AgentOptions& options, const PlayerFactory& make_player);

}  // namespace hannan
