#pragma once

#include <cstdint>
#include <vector>

#include "server/engine/match/round_driver.h"

namespace hannan {

// Records the quantities in a spec's `trace` in every round.
class Trace final : public MatchObserver {
 public:
  // One quantity of one seat, as [round][replica][member][component].
  struct Track {
    bool is_integer() const { return has_indices; }
    const void* data() const {
      return is_integer() ? static_cast<const void*>(indices.data()) : values.data();
    }

    v1::Traced quantity;
    int player;
    Index component_count;  // 0 for a scalar.
    bool has_indices;
    Index member_count;
    std::vector<std::int64_t> indices;  // For finite actions and states.
    std::vector<double> values;         // For the other quantities.
  };

  explicit Trace(const Plan& plan);

  // Allocates rounds 1 to `round_count`. Call it before they are played, while no driver is
  // running. Returns ResourceExhaustedError if they do not fit in memory.
  absl::Status Reserve(int round_count) {
    return round_count <= round_capacity_ ? absl::OkStatus() : Grow(round_count);
  }

  // Replicas that have stopped keep NaN, or -1.
  void OnRoundPlayed(const RoundDriver& driver) override;

  const std::vector<Track>& tracks() const { return tracks_; }

 private:
  absl::Status Grow(int round_count);

  const Plan& plan_;
  int round_capacity_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace hannan
