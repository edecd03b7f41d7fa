#pragma once

#include <string>
#include <vector>

#include "server/engine/plan/plan.h"

// The faults of release 0.2.0 and earlier that can have changed stored results. This build does not
// reproduce them, so it reports where they may be present.
namespace hannan {

// Match directories of this format version and later are free of them.
inline constexpr int kFirstFaultFreeVersion = 3;

struct KnownFault {
  enum class Scope : std::uint8_t {
    kPlay,     // Actions, feedback or payoffs: the match must be played again.
    kMetrics,  // Only the metrics computed from the play.
    kOther     // Nothing in the CSV files.
  };
  std::string description;
  Scope scope;
};

// Returns the faults that could have affected a match with this plan.
std::vector<KnownFault> FindKnownFaults(const Plan& plan);

// Returns a clause that starts with "in Hannan 0.2.0 and earlier".
std::string DescribeFaults(const std::vector<KnownFault>& faults);

// Returns FailedPreconditionError if unfinished results of such a release cannot be continued,
// because a fault may have affected their play.
absl::Status CheckContinuable(const Plan& plan);

}  // namespace hannan
