#include "common/status.h"

#include "absl/strings/cord.h"
#include "common/limits.h"
#include "common/text.h"

namespace hannan {
namespace {
constexpr char kFieldPayload[] = "hannan/field";
}  // namespace

absl::Status PrependField(const std::string& field, absl::Status status) {
  if (status.ok()) return status;
  const std::string inner_path = GetFieldPath(status);
  const bool needs_dot = !field.empty() && !inner_path.empty() && inner_path.front() != '[';
  const std::string path = absl::StrCat(field, needs_dot ? "." : "", inner_path);
  status.SetPayload(kFieldPayload, absl::Cord(path));
  return status;
}

std::string GetFieldPath(const absl::Status& status) {
  return std::string(status.GetPayload(kFieldPayload).value_or(absl::Cord()));
}

std::string MakeElementPath(const std::string& field, std::ptrdiff_t index) {
  return absl::StrCat(field, "[", index, "]");
}

absl::Status CheckRange(const std::string& field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return PrependField(field, Invalid("must be a number from ", FormatDouble(low), " to ",
                                     FormatDouble(high), ", not ", FormatDouble(value)));
}

absl::Status CheckFinite(const std::string& field, double value) {
  if (std::abs(value) <= limits::kMaxMagnitude) return absl::OkStatus();
  return PrependField(field, Invalid("must be a finite number within +-", limits::kMaxMagnitude,
                                     ", not ", FormatDouble(value)));
}

absl::Status CheckPositive(const std::string& field, double value) {
  if (value <= 0) {
    return PrependField(field,
                        Invalid("must be set to a positive number, not ", FormatDouble(value)));
  }
  return CheckRange(field, value, 1 / limits::kMaxMagnitude, limits::kMaxMagnitude);
}

absl::Status CheckEach(const std::string& field, absl::Span<const double> values,
                       absl::Status (*check)(const std::string&, double)) {
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    if (!check({}, values[i]).ok()) return check(MakeElementPath(field, i), values[i]);
  }
  return absl::OkStatus();
}

absl::Status CheckLength(const std::string& field, std::ptrdiff_t length, std::ptrdiff_t expected,
                         const std::string& item_name) {
  if (length == expected) return absl::OkStatus();
  return PrependField(field, Invalid("needs ", expected, " entries, one for each ", item_name,
                                     ", but has ", length));
}

}  // namespace hannan
