#pragma once

#include "client/learners/mixing_player.h"

namespace hannan {

// The base class of learners that sample a finite action and receive only its payoff.
class BanditPlayer : public MixingPlayer {
 public:
  void Observe(const Actions& played, const Feedback& feedback) final {
    ApplyObservation({feedback.round, arrivals_.Update(feedback),
                      strategies_.Recall(feedback, strategy()),
                      actions_.Recall(feedback, played.indices), feedback.values});
  }

 protected:
  // The feedback that arrives in `round`. `x`, `actions` and `payoffs` belong to each replica's
  // source round, which is earlier if the feedback was delayed.
  struct Observation {
    // Calls function(action, replica) for each replica in which a payoff arrived.
    template <class Function>
    void ForEachPayoff(const Function& function) const {
      for (Index r = 0; r < payoffs.size(); ++r) {
        if (arrived[r] != 0) function(Index{actions[r]}, r);
      }
    }

    int round;
    const Batch& arrived;
    const Batch& x;
    const IndexBatch& actions;
    const Batch& payoffs;
  };

  explicit BanditPlayer(const Seat& seat)
      : MixingPlayer(seat),
        arrivals_(seat),
        strategies_(seat, seat.actions.size),
        actions_(seat, 1) {}

  virtual void ApplyObservation(const Observation& observation) = 0;

 private:
  ArrivalMask arrivals_;
  History<double> strategies_;
  History<std::int32_t> actions_;
};

}  // namespace hannan
