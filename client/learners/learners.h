#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/learner_factory.h"

// The built-in learners.
namespace hannan {

// Returns `learner` if it names a rule, and otherwise the default rule for the seat.
v1::Learner GetLearnerOrDefault(const v1::Learner& learner, const Seat& seat);

// Creates the built-in learner for `seat`. Returns InvalidArgumentError for an invalid parameter,
// and UnimplementedError if the learner does not support the seat.
absl::StatusOr<std::unique_ptr<Player>> MakeLearner(const v1::Learner& learner, const Seat& seat);

LearnerFactory GetBuiltInLearnerFactory();

}  // namespace hannan
