#pragma once

#include <ranges>
#include <string>
#include <string_view>

#include "common/status.h"
#include "common/text.h"

namespace hannan {

// The name and complete content of a file.
struct InputFile {
  // The content after any byte-order mark.
  std::string_view text() const {
    return std::string_view(content).substr(content.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }

  // Returns InvalidArgumentError with the message "name:line: parts".
  template <class... Parts>
  absl::Status Error(std::ptrdiff_t line, const Parts&... parts) const {
    return Invalid(name, ":", line, ": ", parts...);
  }

  // Returns an error if the content has NUL bytes, as binary and UTF-16 files do.
  absl::Status CheckText() const {
    if (!content.contains('\0')) return absl::OkStatus();
    return Error(1, "the file has NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
  }

  // Returns an error at the first line that is not valid UTF-8.
  absl::Status CheckUtf8() const {
    std::ptrdiff_t line_number = 0;
    for (const auto line : std::views::split(std::string_view(content), '\n')) {
      ++line_number;
      if (IsUtf8(std::string_view(line.begin(), line.end()))) continue;
      return Error(line_number, "this line is not UTF-8; save the file as UTF-8 text or CSV UTF-8");
    }
    return absl::OkStatus();
  }

  std::string name;  // Shown in error messages.
  std::string content;
};

}  // namespace hannan
