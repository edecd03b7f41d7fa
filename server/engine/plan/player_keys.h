#pragma once

#include <mutex>
#include <vector>

#include "common/random.h"
#include "server/engine/base/secrets.h"
#include "server/engine/model/member_range.h"

namespace hannan {

// The random keys of one kind, such as "noise", for the players of one seat. A key depends on the
// player's number and not on its seat. Any number of threads may share this object.
class PlayerKeys {
 public:
  // `players` and `kind` must outlive this object.
  PlayerKeys(std::uint64_t seed, const char* kind, const std::vector<int>& players)
      : seed_(seed), kind_(kind), players_(players), first_(DeriveKey(seed, kind, players[0])) {}

  std::uint64_t first() const { return first_; }

  // A group's keys are derived at the first call, because that takes a hash for each player.
  RandomKeys GetKeys(const MemberRange& members) const {
    if (players_.size() == 1) return first_;
    std::call_once(derived_, [this] {
      for (const int player : players_) keys_.push_back(DeriveKey(seed_, kind_, player));
    });
    RandomKeys keys;
    keys.values.assign_range(std::span(keys_).subspan(members.first, members.count));
    return keys;
  }

 private:
  std::uint64_t seed_;
  const char* kind_;
  const std::vector<int>& players_;
  std::uint64_t first_;
  mutable std::once_flag derived_;
  mutable std::vector<std::uint64_t> keys_;
};

}  // namespace hannan
