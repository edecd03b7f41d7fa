#pragma once

#include <optional>
#include <string>

#include "hannan/v1/spec.pb.h"

namespace hannan {

// Returns the path of the first field that `spec` sets and that the theorems are not known to
// allow, such as "action_error" or "players.frozen". A field that is added to the protos rules the
// theorems out until it is listed in theorem_scope.cc.
std::optional<std::string> FindFieldOutsideTheorems(const v1::Spec& spec);

}  // namespace hannan
