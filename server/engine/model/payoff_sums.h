#pragma once

#include "server/engine/model/member_range.h"

namespace hannan {

// Each player's payoff, summed over rounds. It accumulates differences from the first payoff, so
// that a large constant in the payoffs costs no precision.
class PayoffSums {
 public:
  // `game` must outlive this object.
  PayoffSums(const Game& game, Index replica_count)
      : game_(game), first_(game.player_count(), replica_count), differences_(first_) {}

  // Adds a round. for_each_lane(body) must call body(lane) once for each Lane, which calls
  // payoff(lane) once.
  template <class Loop, class Payoff>
  void Add(Loop for_each_lane, Payoff payoff) {
    double* const first = first_.data();
    if (round_count_++ == 0) {
      return for_each_lane([payoff, first](Lane lane) { first[lane.cell] = payoff(lane); });
    }
    for_each_lane([payoff, first, differences = differences_.data()](Lane lane) {
      differences[lane.cell] += payoff(lane) - first[lane.cell];
    });
  }

  double GetSum(int seat, Index lane) const {
    const Index cell = game_.GetFirstRow(seat) * first_.replicas() + lane;
    return round_count_ * first_[cell] + differences_[cell];
  }
  double GetTotal(Index r) const {
    return game_.SumOverPlayers(first_.replicas(), r,
                                [this](int seat, Index lane) { return GetSum(seat, lane); });
  }

 private:
  const Game& game_;
  int round_count_ = 0;
  Batch first_, differences_;
};

}  // namespace hannan
