#pragma once

#include <string>

#include "hannan/v1/inspection.pb.h"

namespace hannan {

// Formats `inspection` for a terminal, with labels instead of indices and long lists truncated.
std::string FormatInspection(const v1::Inspection& inspection);

// Formats only the title and the payoffs. Requires inspection.has_payoffs().
std::string FormatPayoffTable(const v1::Inspection& inspection);

}  // namespace hannan
