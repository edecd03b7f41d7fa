#pragma once

#include <memory>
#include <optional>

#include "common/history.h"
#include "common/kernels/kernels.h"
#include "common/learner_factory.h"
#include "common/loops.h"
#include "common/player.h"
#include "common/rows.h"
#include "common/schedule.h"
#include "common/status.h"
#include "hannan/v1/learner.pb.h"

// Helpers with which a learner's source file creates a Player from its message in learner.proto. In
// a learner's class, members labelled "State" persist between rounds, and members labelled
// "Scratch" are written in each round before they are read.
namespace hannan {

using PlayerOr = absl::StatusOr<std::unique_ptr<Player>>;

// Each learner's file defines this for its own message, and registry.cc calls it.
template <class Parameters>
PlayerOr Make(const Parameters& parameters, const Seat& seat);

// Replaces the field `start` with the equivalent `initial_values`.
absl::Status ResolveInitialValues(v1::QLearning& parameters,
                                  const LearnerFactory::Defaults& defaults);

enum class RequiredActions : std::uint8_t { kFinite, kFiniteOrSimplex, kContinuous, kBox };

// Returns UnimplementedError unless the seat's action set matches `actions` and its feedback kind
// equals `feedback`. An empty `feedback` accepts both kinds.
absl::Status Require(const Seat& seat, RequiredActions actions,
                     std::optional<FeedbackKind> feedback);

inline bool HasBudget(const Seat& seat) {
  return seat.context.names == std::vector<std::string>{"value", "budget"};
}

// Validates and converts `schedule`, or returns `fallback` if the field is absent.
absl::StatusOr<Schedule> ReadSchedule(const std::string& field, bool is_present,
                                      const v1::Schedule& schedule, Schedule fallback);

template <class Parameters>
absl::StatusOr<Schedule> ReadStep(const Parameters& parameters, Schedule fallback) {
  return ReadSchedule("step", parameters.has_step(), parameters.step(), std::move(fallback));
}

// Validates `initial_scores` and copies it to every replica. Returns zeros if it is empty.
absl::StatusOr<Batch> ReadScores(absl::Span<const double> initial_scores, const Seat& seat);

// Like State::Add, but loading also replaces negative values with 0.
inline void AddNonNegative(State& state, std::string name, Batch& batch) {
  state.Add(std::move(name), batch);
  state.OnLoad([&batch](const SavedState& /*loaded*/) {
    for (double& cell : batch.cells()) cell = Max(cell, 0);
  });
}

// Return a batch filled with `value`. It has one row, or one row per action or component.
inline Batch MakeReplicaBatch(const Seat& seat, double value = 0) {
  return {1, seat.replicas.count, value};
}
inline Batch MakeActionBatch(const Seat& seat, double value = 0) {
  return {seat.actions.size, seat.replicas.count, value};
}

}  // namespace hannan
