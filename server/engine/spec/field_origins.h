#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace hannan {

// Maps each field path of a message to its location: a file and line, or a command-line option.
class FieldOrigins {
 public:
  // Sets the location of `path`, and erases the locations of the fields nested in it.
  void Set(const std::string& path, std::string location);

  // Rewrites an error from PrependField as "location: path: message". If the field has no location,
  // uses that of the nearest enclosing field.
  absl::Status AnnotateError(const absl::Status& status) const;

  template <class T>
  absl::StatusOr<T> AnnotateError(absl::StatusOr<T> result) const {
    if (result.ok()) return result;
    return AnnotateError(result.status());
  }

 private:
  std::map<std::string, std::string> locations_;
};

}  // namespace hannan
