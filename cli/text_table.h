#pragma once

#include <string>
#include <vector>

namespace hannan {

// Formats `rows` as left-aligned columns, and prefixes each line with `indent`.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows,
                        const std::string& indent = "");

}  // namespace hannan
