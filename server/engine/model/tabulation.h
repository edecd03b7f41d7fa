#pragma once

#include <memory>

#include "server/engine/model/evaluator.h"
#include "server/engine/model/table.h"

namespace hannan {

// Evaluates a fixed game at every profile of `table`, in batches. After each batch, calls
// visit(round, first_profile, profile_count): replica r of `round` holds profile first_profile + r.
void EvaluateAllProfiles(Evaluator& evaluator, const Table& table,
                         const std::function<void(const Round&, Index, Index)>& visit);

// Whether GetPayoffTable returns a table, not null.
bool HasPayoffTable(const Game& game);

// Returns the payoff table of a finite game or a mixed extension. If the game stores none,
// evaluates it at every profile. Returns null if that needs more than a million payoffs or a
// mechanism, or if the game is not fixed or has groups.
std::shared_ptr<const Table> GetPayoffTable(const Game& game);

}  // namespace hannan
