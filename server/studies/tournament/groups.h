#pragma once

#include <span>

#include "server/studies/tournament/roster.h"

// Forms the groups that play one game. A group has an entrant's index for each seat, and respects
// the entrants' roles. Only groups with an index of at least `first_new_entrant` are returned.
namespace hannan {

using EntrantGroups = std::vector<std::vector<int>>;

// Returns every possible group, or nullopt if there are too many.
std::optional<EntrantGroups> ListAllGroups(std::span<const Entrant> entrants, int first_new_entrant,
                                           int seat_count);

// Returns groups that cover every new entrant that can be seated. Candidates are tried in `order`.
EntrantGroups SplitIntoGroups(std::span<const Entrant> entrants, int first_new_entrant,
                              int seat_count, const std::vector<int>& order);

}  // namespace hannan
