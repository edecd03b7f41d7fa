#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/learner_factory.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/games/seating.h"

namespace hannan {

// Overrides of a spec's `players`, applied before it is resolved.
struct SeatOverrides {
  std::vector<int> external;   // These seats become `external`.
  bool host_learners = false;  // Every built-in learner becomes `hosted`.
  bool all_external = false;
  bool open = false;               // Any agent may take a seat, so as few as possible are hosted.
  bool no_default_groups = false;  // Only an entry with `group: true` forms groups.
  std::string error_prefix = "--external";  // Precedes an invalid seat index in errors.
};

// Agents from outside choose seats by the numbers of players, so they get as few groups as
// possible.
DefaultGroups GetDefaultGroups(const SeatOverrides& overrides);

enum class Occupant : std::uint8_t { kHostedLearner, kLearner, kCommand, kExternal };

// The resolved settings of one seat.
struct SeatPlan {
  bool hosted() const { return occupant == Occupant::kHostedLearner; }
  bool built_in() const { return hosted() || occupant == Occupant::kLearner; }

  Occupant occupant = Occupant::kLearner;
  v1::Learner learner;
  std::optional<v1::Start> start;
  bool frozen = false;
  bool human = false;  // An external seat that a person plays.
  std::vector<std::string> command;
  v1::Protocol protocol = v1::PROTOCOL_UNSPECIFIED;  // Of `command`.
  v1::FeedbackSpec feedback;
  bool has_feedback_override = false;  // The seat's entry has its own `feedback`.
  std::string path;                    // The field path, such as "players[2]".
  int player_count = 1;
  // The seat's players lie between those of earlier seats, so one entry must describe them all.
  bool interleaved = false;
};

// Returns a SeatPlan for each seat. The spec's `feedback.kind` must be set. Default learners are
// not yet resolved.
absl::StatusOr<std::vector<SeatPlan>> ReadSeats(const v1::Spec& spec, const Game& game,
                                                const SeatOverrides& overrides);

// Whether the engine reads the policies of learners, which it can do only for those that it hosts.
bool NeedsPolicies(const v1::Spec& spec);

// Whether the match's `feedback` has settings besides `kind` although every seat has its own.
bool HasUnusedFeedback(const v1::Spec& spec);

// Returns the UnimplementedError for an agent that requests a seat with a context, but has not set
// `reads_context`.
absl::Status ContextNotReadError(int seat, const ContextForm& context);

// Replaces the spec's `players`, with one entry for each group and each run of equal single seats.
void WriteSeats(const std::vector<SeatPlan>& seats, v1::Spec& spec);

}  // namespace hannan
