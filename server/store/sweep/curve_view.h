#pragma once

#include "server/store/sweep/estimates.h"

namespace hannan {

// Returns the curves over rounds for a sweep's report: unpooled, and pooled over each parameter and
// each pair of parameters. To bound the page's size, it omits rounds, and then values of the
// longest axes; a pooled curve still averages all values. `estimator` must have every cell.
absl::StatusOr<v1::CurveView> BuildCurveView(const Sweep& sweep, const CellScan& scan,
                                             const Estimator& estimator);

}  // namespace hannan
