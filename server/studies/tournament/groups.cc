#include "server/studies/tournament/groups.h"

#include <algorithm>

#include "common/limits.h"

namespace hannan {
namespace {

constexpr int kVacant = -1;

// Puts entrant `e` in its first vacant seat, or else moves others along an augmenting path. Returns
// false if neither is possible.
bool TrySeatEntrant(std::span<const Entrant> entrants, int e, std::vector<int>& group,
                    std::set<int>& visited_seats) {
  for (const bool vacant : {true, false}) {
    for (int seat = 0; seat < std::ssize(group); ++seat) {
      if (!entrants[e].CanTakeSeat(seat) || (group[seat] == kVacant) != vacant) continue;
      if (vacant || (visited_seats.insert(seat).second &&
                     TrySeatEntrant(entrants, group[seat], group, visited_seats))) {
        group[seat] = e;
        return true;
      }
    }
  }
  return false;
}

// Returns a group of the earliest candidates that can fill all seats, or nullopt.
std::optional<std::vector<int>> FillSeats(std::span<const Entrant> entrants,
                                          const std::vector<int>& candidates, int seat_count) {
  std::vector<int> group(seat_count, kVacant);
  for (const int e : candidates) {
    std::set<int> visited_seats;
    if (TrySeatEntrant(entrants, e, group, visited_seats) && --seat_count == 0) return group;
  }
  return std::nullopt;
}

}  // namespace

std::optional<EntrantGroups> ListAllGroups(std::span<const Entrant> entrants, int first_new_entrant,
                                           int seat_count) {
  EntrantGroups groups;
  std::vector<bool> chosen(entrants.size());
  std::fill_n(chosen.begin(), seat_count, true);
  int subset_count = 0;
  for (bool has_next = true; has_next;
       has_next = std::prev_permutation(chosen.begin(), chosen.end())) {
    if (++subset_count > 2 * limits::kMaxScheduledMatches) return std::nullopt;
    std::vector<int> members;
    for (int e = 0; e < std::ssize(entrants); ++e) {
      if (chosen[e]) members.push_back(e);
    }
    if (members.back() < first_new_entrant) continue;
    if (const auto group = FillSeats(entrants, members, seat_count)) groups.push_back(*group);
  }
  return groups;
}

EntrantGroups SplitIntoGroups(std::span<const Entrant> entrants, int first_new_entrant,
                              int seat_count, const std::vector<int>& order) {
  EntrantGroups groups;
  std::vector<int> group_counts(entrants.size());
  for (const int e : order) {
    if (e < first_new_entrant || group_counts[e] > 0) continue;
    std::vector<int> candidates = order;
    std::ranges::stable_sort(candidates, {}, [&](int c) { return c == e ? -1 : group_counts[c]; });
    const auto group = FillSeats(entrants, candidates, seat_count);
    if (!group || !std::ranges::contains(*group, e)) continue;
    for (const int member : *group) ++group_counts[member];
    groups.push_back(*group);
  }
  return groups;
}

}  // namespace hannan
