#include "server/engine/formats/matrix_cell.h"

#include <algorithm>
#include <regex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace hannan {
namespace {

// Returns false for long cells, because std::regex recurses on each byte.
bool MatchesPattern(const std::string& cell, const std::regex& pattern) {
  return cell.size() <= 200 && std::regex_search(cell, pattern);
}

std::vector<double> SplitNumbers(const std::string& cell) {
  std::vector<double> numbers;
  for (const auto part : absl::StrSplit(cell, absl::ByAnyChar(" ,;|()"), absl::SkipEmpty())) {
    const auto number = ParseNumber({part.data(), part.size()});
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::vector<double> CellSyntax::ParseNumbers(const std::string& cell) const {
  const std::string normalized = absl::StrReplaceAll(cell, {{"\u2212", "-"}, {"\u00A0", " "}});
  if (!format.reads_extended_syntax && !std::ranges::all_of(normalized, absl::ascii_isascii)) {
    return {};
  }
  std::string with_decimal_points = normalized;
  for (std::size_t i = 1; separator != ',' && i + 1 < normalized.size(); ++i) {
    if (normalized[i] == ',' && absl::ascii_isdigit(normalized[i - 1]) &&
        absl::ascii_isdigit(normalized[i + 1])) {
      with_decimal_points[i] = '.';
    }
  }
  if (const auto number = ParseNumber(with_decimal_points)) return {*number};
  std::vector<double> numbers = SplitNumbers(with_decimal_points);
  if (!normalized.contains('(')) return numbers;
  if (format.reads_extended_syntax && numbers.size() < 2) numbers = SplitNumbers(normalized);
  if (numbers.size() == 1) return {};  // "(5)" is how accountants write -5.
  return numbers;
}

bool CellSyntax::MayHaveThousandsSeparator(const std::string& cell) const {
  static const std::regex kZeros(R"((^|[ \xA0])0\d\d(\D|$))");
  static const std::regex kComma(R"((^|[^\d.,])[1-9]\d{0,2},\d{3}(\D|$))");
  // Semicolon-separated files come from locales where a point is the thousands separator.
  static const std::regex kPoint(R"((^|[^\d.,])[1-9]\d{0,2}\.\d{3}([^\deE]|$))");
  const auto contains_any = [&](const char* characters) {
    return cell.find_first_of(characters) != cell.npos;
  };
  return ((cell.starts_with('0') || contains_any(" \xA0")) && MatchesPattern(cell, kZeros)) ||
         (contains_any(",") && MatchesPattern(cell, kComma)) ||
         (separator == ';' && contains_any(".") && MatchesPattern(cell, kPoint));
}

bool LooksLikeNumber(const std::string& cell) {
  // In UTF-8, signs such as £ and € start with C2 or E2, and full-width ones with EF.
  const auto is_letter = [](unsigned char c) {
    return absl::ascii_isalpha(c) || (c > 0xC2 && c != 0xE2 && c != 0xEF);
  };
  // A digit, ¼ to ¾, ⅐ to ⅞, ∞, or a full-width digit.
  static const std::regex kNumeral(
      "[0-9]|\xC2[\xBC-\xBE]|\xE2\x85[\x90-\x9E]|\u221E|\xEF\xBC[\x90-\x99]");
  return std::ranges::none_of(cell, is_letter) && MatchesPattern(cell, kNumeral);
}

bool MayBeOneNumber(const std::string& cell) {
  static const std::regex kPattern(R"(^\D*[1-9]\d{0,2}( |\xC2\xA0)(\d{3}([.,]\d+)?|\d+/\d+)$)");
  return MatchesPattern(cell, kPattern);
}

bool IsPlayerHeading(const std::string& cell) {
  static const std::regex kPattern(R"(^(player ?([0-2ab]|ii?|one|two)|(row|column) player):?$)",
                                   std::regex::icase);
  return MatchesPattern(cell, kPattern);
}

}  // namespace hannan
