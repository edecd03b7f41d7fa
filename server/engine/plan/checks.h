#pragma once

#include "absl/status/status.h"
#include "hannan/v1/spec.pb.h"

namespace hannan {

// Validation of the spec fields that do not depend on the game. Errors carry a field path; see
// PrependField.

// Fails if the spec's version is unsupported, or if it has a `sweep`.
absl::Status CheckSingleMatchSpec(const v1::Spec& spec);
// Validates `rounds`, `replicas`, `stop`, `action_error`, `record_every` and `deadlines`.
absl::Status CheckNumericFields(const v1::Spec& spec);
absl::Status CheckDeadlines(const v1::Deadlines& deadlines);

}  // namespace hannan
