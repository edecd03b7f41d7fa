#pragma once

#include "hannan/v1/tournament.pb.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// A game contributes (payoff - offset) / scale to the score, with this weight.
struct Grading {
  double weight = 1, offset = 0, scale = 1;
};

// Returns a grading for each game, from the fields `weights` and `rescale`.
absl::StatusOr<std::vector<Grading>> ReadGradings(const v1::Tournament& rules,
                                                  const std::vector<PlanPtr>& games);

// Returns a warning if one game's payoff range may dominate the score and `rules` sets neither
// `weights` nor `rescale`. Otherwise returns an empty string.
std::string FormatPayoffScaleWarning(const v1::Tournament& rules,
                                     const std::vector<PlanPtr>& games);

}  // namespace hannan
