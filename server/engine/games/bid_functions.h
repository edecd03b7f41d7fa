#pragma once

#include <memory>

#include "server/engine/games/auction_rules.h"
#include "server/engine/model/evaluator.h"

namespace hannan {

// Creates the series `bid[k]`, a bidder's recent mean bid at its k-th value, and `bid_error`.
// `bids` must hold those of the last round evaluated, and outlive the metric.
std::unique_ptr<Metric> NewBidFunctionMetric(const AuctionRules& rules, const Evaluator& evaluator,
                                             const std::vector<Batch>& bids);

}  // namespace hannan
