#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

#define HANNAN_RETURN_IF_ERROR(expression)                                  \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

#define HANNAN_JOIN_INNER(a, b) a##b
#define HANNAN_JOIN(a, b) HANNAN_JOIN_INNER(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define HANNAN_ASSIGN_OR_RETURN(target, expression)                                         \
  auto HANNAN_JOIN(result_, __LINE__) = (expression);                                       \
  if (!HANNAN_JOIN(result_, __LINE__).ok()) return HANNAN_JOIN(result_, __LINE__).status(); \
  target = *std::move(HANNAN_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace hannan {

template <class... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Prepends `field` to the field path of an error, such as "players[0].learner". The path is a
// status payload, from which FieldOrigins finds the file and line. An OK status is unchanged.
absl::Status PrependField(const std::string& field, absl::Status status);

template <class T>
absl::StatusOr<T> PrependField(const std::string& field, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return PrependField(field, result.status());
}

// Returns the path that PrependField built, or an empty string.
std::string GetFieldPath(const absl::Status& status);

// Returns "field[index]".
std::string MakeElementPath(const std::string& field, std::ptrdiff_t index);

// Return InvalidArgumentError in `field` for an invalid `value`. CheckFinite and CheckPositive also
// reject magnitudes above limits::kMaxMagnitude. NaN fails all three.
absl::Status CheckRange(const std::string& field, double value, double low, double high);
absl::Status CheckFinite(const std::string& field, double value);
absl::Status CheckPositive(const std::string& field, double value);
// Applies `check` to each of `values`, and returns the first error with the element's path.
absl::Status CheckEach(const std::string& field, absl::Span<const double> values,
                       absl::Status (*check)(const std::string&, double));
// The error message says "one for each `item_name`".
absl::Status CheckLength(const std::string& field, std::ptrdiff_t length, std::ptrdiff_t expected,
                         const std::string& item_name);

}  // namespace hannan
