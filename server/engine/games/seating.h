#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/model/game.h"

namespace hannan {

// Which entries of a spec's `players` form groups if they do not set `group`.
enum class DefaultGroups : std::uint8_t {
  kNone,
  // As kAll, but a Cournot, congestion or routing game keeps a seat for each player if it can.
  kWhereNeeded,
  kAll,
};

// Whether the game can seat several players as one group.
bool SupportsGroups(const v1::Game& game);

// Returns the number of players that `entry` of `spec` describes in a game of `player_count`.
int CountEntryPlayers(const v1::Spec& spec, const v1::PlayerSpec& entry, int player_count);

// Divides a game's players into seats, as a spec's `players` asks.
class Seating {
 public:
  // What a game tells Assign about its players.
  struct Players {
    int count;
    const char* noun;  // Such as "Firm".
    // Only players with the same class may share a seat. A player whose class is -1 never does.
    absl::FunctionRef<int(int player)> get_class;
    // Returns the role of one player, without its `players`. An empty name gets the default.
    absl::FunctionRef<Role(int player)> make_role;
  };

  // Gives every player its own seat.
  Seating() = default;
  // `spec` must outlive this object.
  Seating(const v1::Spec& spec, DefaultGroups defaults);

  bool FormsGroups(const v1::PlayerSpec& entry, Index player_count) const;

  // Returns a role for each seat. Fails if there are more than limits::kMaxSeats.
  absl::StatusOr<std::vector<Role>> Assign(const Players& players) const;

 private:
  struct Entry {
    int count;
    bool forms_groups;
  };
  std::vector<Entry> ListEntries(int player_count) const;

  const v1::Spec* spec_ = nullptr;  // Null if there are no groups.
  DefaultGroups defaults_ = DefaultGroups::kNone;
};

}  // namespace hannan
