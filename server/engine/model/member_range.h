#pragma once

#include <vector>

#include "server/engine/model/game.h"

namespace hannan {

// The members first .. first + count - 1 of a seat. It is the unit of work of a thread.
struct MemberRange {
  int seat = 0;
  Index first = 0;
  Index count = 1;
};

// Divides the seat's members into ranges whose arrays fit in the cache.
inline std::vector<MemberRange> SplitMembers(const Game& game, int seat, Index replica_count) {
  constexpr Index kCellCount = 4096;
  constexpr Index kAlignment = 16;  // Keeps the ranges' lanes on separate cache lines.
  const Role& role = game.role(seat);
  const Index size =
      kAlignment *
      std::max<Index>(kCellCount / (kAlignment * role.actions.size * replica_count), 1);
  std::vector<MemberRange> ranges;
  for (Index first = 0; first < role.member_count(); first += size) {
    ranges.push_back({seat, first, std::min(size, role.member_count() - first)});
  }
  return ranges;
}

// One player in one replica, with its index in each kind of array.
struct Lane {
  Index seat;
  Index row;      // In an array over all players; see Game::GetFirstRow.
  Index cell;     // In a batch with those rows.
  Index index;    // In the seat's own batches.
  Index replica;  // In an array over the replicas.
};

}  // namespace hannan
