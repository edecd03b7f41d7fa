#pragma once

#include <span>

#include "hannan/v1/results.pb.h"

namespace hannan {

// The statistics of one series over the replicas; see Statistics in results.proto.
struct Statistics {
  double mean, sd, q05, q50, q95;
};

// Every field of the result is NaN if any value is NaN.
Statistics Summarize(std::span<const double> values);

v1::Statistics ToMessage(const Statistics& statistics);

}  // namespace hannan
