#include "cli/text_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace hannan {

std::string FormatTable(const std::vector<std::vector<std::string>>& rows,
                        const std::string& indent) {
  const auto count_code_points = [](const std::string& utf8) -> std::size_t {
    return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) {
      widths[c] = std::max(widths[c], count_code_points(row[c]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t c = 0; c < row.size(); ++c) {
      line += row[c] + std::string(widths[c] - count_code_points(row[c]) + 2, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + "\n";
  }
  return text;
}

}  // namespace hannan
