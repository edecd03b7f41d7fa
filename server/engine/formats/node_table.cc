#include "server/engine/formats/node_table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace hannan {
namespace {

constexpr std::string_view kNonNodeNames[] = {"na",   "nan",   "n/a", "#n/a", "<na>", "null",
                                              "none", "#ref!", "-",   "?",    "total"};

bool HasOnlyDigits(std::string_view name) { return std::ranges::all_of(name, absl::ascii_isdigit); }

}  // namespace

std::string NormalizeIntegerName(std::string_view name) {
  if (name.empty()) return "";
  if (HasOnlyDigits(name)) {
    return std::string(name.substr(std::min(name.find_first_not_of('0'), name.size() - 1)));
  }
  // Excludes fractions, and identifiers such as "2e3".
  if (!name.contains('.') && !name.contains('+')) return "";
  const double value = ParseNumber(name).value_or(-1);
  if (!(value >= 0 && value < 1e15) || value != std::floor(value)) return "";
  return absl::StrCat(static_cast<std::int64_t>(value));
}

int NodeTable::FindOrAdd(std::string_view name, int line) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), value);
  int* index = nullptr;
  if (error == std::errc() && end == name.data() + name.size() &&
      (name[0] != '0' || name.size() == 1) && value < file_.content.size() / sizeof(int)) {
    if (value >= indices_by_value_.size()) indices_by_value_.resize(value + 1, -1);
    index = &indices_by_value_[value];
  } else {
    index = &indices_by_name_.try_emplace(name, -1).first->second;
  }
  if (*index < 0) {
    *index = size();
    entries_.push_back({name, line});
  }
  return *index;
}

absl::Status NodeTable::CheckTextNames() const {
  const Entry* non_node = nullptr;
  bool has_other_text = false;
  for (const Entry& entry : entries_) {
    if (!IsUtf8(entry.name)) return file_.CheckUtf8();
    if (entry.name.find_first_of(" \t;") != std::string_view::npos &&
        entry.name.find_first_not_of("0123456789. \t;") == std::string_view::npos) {
      return file_.Error(entry.line, "the node ", QuoteText(entry.name),
                         " is several numbers; use the same separator throughout the file, and no "
                         "thousands separator");
    }
    if (has_other_text || !NormalizeIntegerName(entry.name).empty()) continue;
    has_other_text =
        !std::ranges::contains(kNonNodeNames, absl::AsciiStrToLower(std::string(entry.name)));
    if (non_node == nullptr) non_node = &entry;
  }
  if (has_other_text || non_node == nullptr) return absl::OkStatus();
  return file_.Error(non_node->line, QuoteText(non_node->name),
                     " is not an integer like the other nodes; delete the line or give the node's "
                     "number");
}

absl::StatusOr<std::vector<int>> NodeTable::NumberNodes(std::optional<int> node_count,
                                                        EdgeList& graph) const {
  std::vector<int> numbers(entries_.size());
  if (node_count) {
    for (int i = 0; i < size(); ++i) {
      const auto [name, line] = entries_[i];
      if (absl::SimpleAtoi(NormalizeIntegerName(name), &numbers[i]) && numbers[i] < *node_count) {
        continue;
      }
      return file_.Error(line, "with `size: ", *node_count,
                         "` the nodes are the integers from 0 to ", *node_count - 1,
                         ", but this line has ", QuoteText(name), "; change or remove `size`");
    }
    graph.node_count = *node_count;
    return numbers;
  }

  std::vector<std::pair<std::string, int>> integers;  // Digits and index.
  integers.reserve(entries_.size());
  for (int i = 0; i < size(); ++i) {
    integers.emplace_back(NormalizeIntegerName(entries_[i].name), i);
    if (!integers.back().first.empty()) continue;
    HANNAN_RETURN_IF_ERROR(CheckTextNames());
    for (const Entry& entry : entries_) graph.node_names.emplace_back(entry.name);
    graph.node_count = size();
    std::ranges::iota(numbers, 0);
    return numbers;
  }

  std::ranges::sort(integers, [](const auto& a, const auto& b) {
    return a.first.size() != b.first.size() ? a.first.size() < b.first.size() : a < b;
  });
  bool names_are_numbers = true;
  for (int i = 0; i < size(); ++i) {
    const auto& [digits, index] = integers[i];
    if (i == 0 || digits != integers[i - 1].first) {
      const std::string_view name = entries_[index].name;
      names_are_numbers &= digits == absl::StrCat(graph.node_count++);
      graph.node_names.emplace_back(HasOnlyDigits(name) ? name : std::string_view(digits));
    }
    numbers[index] = graph.node_count - 1;
  }
  if (names_are_numbers) graph.node_names = std::vector<std::string>();
  return numbers;
}

}  // namespace hannan
