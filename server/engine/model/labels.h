#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/batch.h"

namespace hannan {

// Matches two descriptions of one player's `action_count` actions. Returns, for each action of the
// first, its index in the second. Actions match by label if `labels` is a permutation of
// `reference_labels`, and by position if no label has moved. Anything else is ambiguous, and an
// InvalidArgumentError. A list that is empty or holds only the actions' indices has no labels.
absl::StatusOr<std::vector<Index>> MatchActionLabels(
    const std::vector<std::string>& reference_labels, const std::vector<std::string>& labels,
    Index action_count);

}  // namespace hannan
