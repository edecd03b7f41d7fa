#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hannan {

// Returns the shortest decimal that parses back to exactly `value`.
std::string FormatDouble(double value);
void AppendDouble(double value, std::string& out);

// Parses all of `token`: "5", "+.5", "1e-6" or "5/2". Also accepts "nan" and "inf", so callers must
// check the result.
std::optional<double> ParseNumber(std::string_view token);

// Returns text such as "1 round" or "10,000 rounds".
std::string FormatCount(long long n, const std::string& noun);

// Returns text such as "80 kB" or "1.5 GB".
std::string FormatBytes(double bytes);

bool IsUtf8(std::string_view text);

// Makes untrusted text safe to store and to print on one line. Returns at most `max_bytes` of valid
// UTF-8, with control characters replaced by spaces.
std::string SanitizeText(std::string_view text, std::size_t max_bytes);

// Returns `text` sanitized, truncated and in single quotes, for an error message.
std::string QuoteText(std::string_view text);

// Returns "Did you mean 'x'? Choose from: x, y, z" for an unknown `name`. Omits the question if no
// candidate is within a small edit distance.
std::string FormatSuggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace hannan
