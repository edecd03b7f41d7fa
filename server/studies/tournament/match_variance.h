#pragma once

#include <map>
#include <vector>

#include "server/studies/tournament/variance.h"

namespace hannan {

// Estimates how one match's result varies between seeds in a game whose replicas do not show all of
// it: there is only one, or they share a hidden last round. The estimate comes from the differences
// between an entrant's matches that neither its seat nor its rivals explain.
class MatchVariance {
 public:
  struct Result {
    int seat;
    MeanEstimate value;
  };
  // One entrant's results, by the sorted list of its rivals.
  using EntrantResults = std::map<std::vector<int>, std::vector<Result>>;

  MatchVariance(const std::map<int, EntrantResults>& results, int seat_count);

  // Returns the variance of one result of `entrant`. Infinite if there are too few matches.
  VarianceEstimate GetVariance(int entrant) const;

 private:
  // Sums over entrants, weighted by their degrees of freedom.
  struct Pool {
    double residual_variance_sum = 0;
    double replica_variance_sum = 0;
    double degrees_of_freedom = 0;
  };

  int seat_count_;
  std::map<int, double> replica_variances_;             // The part that the replicas show.
  std::map<int, VarianceEstimate> residual_variances_;  // From each entrant's own matches.
  // An entrant whose replicas vary is assumed to have a residual variance in proportion to theirs.
  // The other entrants are assumed to have equal ones.
  Pool varying_pool_, constant_pool_;
};

}  // namespace hannan
