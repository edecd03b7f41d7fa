#include "server/engine/spec/field_origins.h"

#include "common/status.h"

namespace hannan {

void FieldOrigins::Set(const std::string& path, std::string location) {
  // In ASCII, '/' follows '.' and '\' follows '['.
  locations_.erase(locations_.lower_bound(path + '.'), locations_.lower_bound(path + '/'));
  locations_.erase(locations_.lower_bound(path + '['), locations_.lower_bound(path + '\\'));
  locations_[path] = std::move(location);
}

absl::Status FieldOrigins::AnnotateError(const absl::Status& status) const {
  if (status.ok() || locations_.empty()) return status;  // Left for the caller to annotate.
  const std::string field = GetFieldPath(status);
  std::string path = field;
  while (!path.empty() && !locations_.contains(path)) {
    const std::size_t separator = path.find_last_of(".[");
    path.resize(separator == std::string::npos ? 0 : separator);
  }
  const auto location = locations_.find(path);
  return {status.code(), absl::StrCat(location == locations_.end() || location->second.empty()
                                          ? ""
                                          : location->second + ": ",
                                      field, field.empty() ? "" : ": ", status.message())};
}

}  // namespace hannan
