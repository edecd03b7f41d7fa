#pragma once

#include "server/studies/tournament/match_variance.h"
#include "server/studies/tournament/outcomes.h"
#include "server/studies/tournament/rival_model.h"

namespace hannan {

enum class Quantity : std::uint8_t { kPayoff, kRegret };

struct GameScore {
  MeanEstimate estimate;
  // Whether the variance has a part that comes from residuals rather than from replicas.
  bool uses_residuals = false;
};

// Scores the entrants in one game. In each seat, a score is the entrant's mean result against every
// possible seating of rivals, with a prediction for those that it has not met. So it is the plain
// mean in a complete round robin.
class GameScorer {
 public:
  // `schedule` and `outcomes` must outlive it.
  GameScorer(const TournamentSchedule& schedule, const Outcomes& outcomes, int game,
             Quantity quantity);

  // Whether no match of the game has a result.
  bool empty() const { return seats_.empty(); }
  // Returns the mean over the seats, before any rescaling. Requires !empty().
  GameScore ComputeScore(int entrant);

 private:
  struct SeatResults {
    std::map<int, std::vector<const SeatOutcome*>> by_entrant;
    MeanEstimate seat_mean;           // Over all entrants.
    std::map<int, int> match_counts;  // In a round robin, by entrant: those against valid rivals.
    std::optional<RivalModel> model;  // Fitted on first use.
  };
  struct SeatScore {
    MeanEstimate estimate;  // Its error is that of the replicas.
    VarianceEstimate sampling_error;
    double met_count = 1;     // The seatings of rivals that it has met.
    double met_fraction = 1;  // Of all possible seatings.
  };

  const MeanEstimate& GetValue(const SeatOutcome& outcome) const;
  void ComputeSeatMeans();
  void CountRoundRobinMatches();
  void EstimateMatchVariance();
  const RivalModel& GetModel(int seat);
  // Returns, by entrant, the probability of being a rival of `entrant` in `seat` in a round robin,
  // and the number of possible seatings of rivals.
  std::pair<std::vector<double>, double> DescribePossibleRivals(int entrant, int seat) const;
  SeatScore ComputeSeatScore(int entrant, int seat);

  const TournamentSchedule& schedule_;
  const Outcomes& outcomes_;
  int game_;
  Quantity quantity_;
  int seat_count_;
  std::map<int, SeatResults> seats_;             // Only those with a result.
  std::optional<MatchVariance> match_variance_;  // Only if the replicas do not show it.
};

}  // namespace hannan
