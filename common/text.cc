#include "common/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <locale>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace hannan {
namespace {

std::optional<double> ParseDecimal(std::string_view token) {
  if (token.starts_with('+') && !token.starts_with("+-")) token.remove_prefix(1);
  double value = 0;
  const auto [parse_end, error] = std::from_chars(token.begin(), token.end(), value);
  if (error == std::errc::invalid_argument || parse_end != token.end()) return std::nullopt;
  // On a range error from_chars gives no value; strtod returns infinity or zero.
  return error == std::errc() ? value : std::strtod(std::string(token).c_str(), nullptr);
}

// Removes and returns the first code point of `text`. On invalid UTF-8, removes one byte and
// returns nullopt.
std::optional<char32_t> ConsumeCodePoint(std::string_view& text) {
  static const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  char32_t code_point = 0;
  const char* input_end = nullptr;
  char32_t* output_end = nullptr;
  utf8.in(state, text.begin(), text.end(), input_end, &code_point, &code_point + 1, output_end);
  const bool valid = output_end != &code_point && (code_point < 0xD800 || code_point > 0xDFFF);
  text.remove_prefix(valid ? input_end - text.begin() : 1);
  return valid ? std::optional(code_point) : std::nullopt;
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution_cost =
          diagonal + (absl::ascii_tolower(character) == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution_cost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void AppendDouble(double value, std::string& out) {
  std::array<char, 32> digits{};
  const bool use_fixed_notation = std::abs(value) >= 1e-4 && std::abs(value) < 1e15;
  out.append(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value + 0.0,  // + 0.0 turns -0 into 0.
                    use_fixed_notation ? std::chars_format::fixed : std::chars_format::general)
          .ptr);
}

std::string FormatDouble(double value) {
  std::string text;
  AppendDouble(value, text);
  return text;
}

std::optional<double> ParseNumber(std::string_view token) {
  std::string normalized;
  if (!std::ranges::all_of(token, absl::ascii_isascii)) {
    normalized = token;
    // The minus sign, and the hyphens and dashes that typesetters and word processors put for it.
    for (const char* dash :
         {"\u2212", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\uFE63", "\uFF0D"}) {
      absl::StrReplaceAll({{dash, "-"}}, &normalized);
    }
    token = normalized;
  }
  const std::size_t slash = token.find('/');
  if (slash == std::string_view::npos) return ParseDecimal(token);
  const auto numerator = ParseDecimal(token.substr(0, slash));
  const auto denominator = ParseDecimal(token.substr(slash + 1));
  if (!numerator || !denominator) return std::nullopt;
  return *numerator / *denominator;
}

std::string FormatCount(long long n, const std::string& noun) {
  std::string digits = absl::StrCat(n);
  for (auto position = std::ssize(digits) - 3; position > 0; position -= 3) {
    digits.insert(position, 1, ',');
  }
  return absl::StrCat(digits, " ", noun, n == 1 ? "" : "s");
}

std::string FormatBytes(double bytes) {
  const char* unit = "bytes";
  for (const char* next_unit : {"kB", "MB", "GB", "TB"}) {
    if (bytes < 999.5) break;
    bytes /= 1000;
    unit = next_unit;
  }
  return absl::StrFormat("%.*g %s", bytes < 99.5 ? 2 : 3, bytes, unit);
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!ConsumeCodePoint(text)) return false;
  }
  return true;
}

std::string SanitizeText(std::string_view text, std::size_t max_bytes) {
  std::string out;
  while (!text.empty()) {
    const char* const start = text.begin();
    const std::optional<char32_t> code_point = ConsumeCodePoint(text);
    std::string_view character(start, text.begin());
    if (!code_point) {
      character = "\uFFFD";
    } else if (*code_point < 0x20 || (*code_point >= 0x7F && *code_point < 0xA0)) {
      character = " ";
    }
    if (out.size() + character.size() > max_bytes) break;
    out += character;
  }
  return out;
}

std::string QuoteText(std::string_view text) {
  constexpr std::size_t kMaxShownBytes = 60;
  return absl::StrCat("'", SanitizeText(text, kMaxShownBytes),
                      text.size() > kMaxShownBytes ? "...'" : "'");
}

std::string FormatSuggestion(std::string_view name, const std::vector<std::string>& candidates) {
  name = name.substr(0, 64);
  std::string suggestion;
  std::size_t best_distance = std::max<std::size_t>(2, name.size() / 2) + 1;
  for (const std::string& candidate : candidates) {
    if (const std::size_t distance = EditDistance(name, candidate); distance < best_distance) {
      best_distance = distance;
      suggestion = absl::StrCat("Did you mean '", candidate, "'? ");
    }
  }
  if (candidates.empty()) return "Nothing is expected here";
  return absl::StrCat(suggestion, "Choose from: ", absl::StrJoin(candidates, ", "));
}

}  // namespace hannan
