#pragma once

#include <string>

#include "hannan/v1/results.pb.h"

namespace hannan {

// Formats each player's final metrics and last action, with the equilibrium, for a terminal.
std::string FormatSummaryTable(const v1::Summary& summary);

}  // namespace hannan
