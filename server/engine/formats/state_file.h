#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/state.h"
#include "server/engine/formats/input_file.h"

namespace hannan {

// A state file is a NumPy .npy file with one record for each replica, and a field of doubles for
// each array. The array `round` holds the number of rounds that the learner has played.
inline constexpr const char* kRoundArray = "round";

// A group's file has the records of each member in turn, and this array holds the member's index.
inline constexpr const char* kMemberArray = "member";

inline void AppendRoundArray(int round_count, SavedState& state) {
  state.push_back({kRoundArray, {1}, std::vector<double>(state[0].replicas(), round_count)});
}

// Does nothing unless `state` is that of a group.
inline void AppendMemberArray(Index member_count, SavedState& state) {
  if (member_count == 1) return;
  const Index replica_count = state[0].replicas() / member_count;
  std::vector<double>& cells = state.emplace_back(StateArray{kMemberArray, {1}}).cells;
  for (Index m = 0; m < member_count; ++m) {
    cells.insert(cells.end(), replica_count, static_cast<double>(m));
  }
}

// Returns the path of a seat's state file, relative to the result directory.
inline std::string GetStateFileName(int seat) { return absl::StrCat("state/", seat, ".npy"); }

// Returns the .npy header that precedes the records of `state`.
std::string FormatStateFileHeader(const SavedState& state);

absl::StatusOr<SavedState> ReadStateFile(const InputFile& file);

}  // namespace hannan
