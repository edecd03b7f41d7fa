#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "library/hannan.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// The arrays that the caller reads and writes each round. Their addresses are stable, because they
// are separate from the engine's buffers.
class PlayerArrays {
 public:
  explicit PlayerArrays(const Plan& plan);

  // `name` is a player array constant of hannan.h. The span is empty if the player has no such
  // array.
  std::span<double> reals(int name, int player) { return reals_[name].GetSpan(player); }
  std::span<std::int64_t> integers(int name, int player) { return integers_[name].GetSpan(player); }

  // The constants from HANNAN_FINAL to HANNAN_STATE_TRACE name results, and have no array here.
  static constexpr int kArrayCount = HANNAN_PROFILE + 1;

 private:
  template <class T>
  struct ConcatenatedArrays {
    void Append(Index size, T value) {
      cells.insert(cells.end(), size, value);
      offsets.push_back(std::ssize(cells));
    }
    std::span<T> GetSpan(int player) {
      return std::span(cells).subspan(offsets[player], offsets[player + 1] - offsets[player]);
    }

    std::vector<T> cells;
    std::vector<Index> offsets = {0};
  };

  std::array<ConcatenatedArrays<double>, kArrayCount> reals_;
  std::array<ConcatenatedArrays<std::int64_t>, kArrayCount> integers_;
};

}  // namespace hannan
