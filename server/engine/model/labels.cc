#include "server/engine/model/labels.h"

#include <map>

#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

bool HasLabels(const std::vector<std::string>& labels) {
  for (Index k = 0; k < std::ssize(labels); ++k) {
    if (!labels[k].empty() && labels[k] != absl::StrCat(k)) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<Index>> MatchActionLabels(
    const std::vector<std::string>& reference_labels, const std::vector<std::string>& labels,
    Index action_count) {
  std::vector<Index> by_position = MakeIndexRange(action_count);
  if (reference_labels.empty() || labels.empty() || labels == reference_labels) return by_position;

  std::map<std::string, Index> index_of;
  for (Index k = 0; k < action_count; ++k) index_of.emplace(labels[k], k);
  std::vector<Index> by_label;
  auto unmatched = index_of;
  for (const std::string& label : reference_labels) {
    if (const auto entry = unmatched.extract(label)) by_label.push_back(entry.mapped());
  }
  if (std::ssize(by_label) == action_count) return by_label;
  if (!HasLabels(reference_labels) || !HasLabels(labels)) return by_position;

  for (Index k = 0; k < action_count; ++k) {
    const auto entry = index_of.find(reference_labels[k]);
    if (entry == index_of.end() || labels[k] == reference_labels[k]) continue;
    return Invalid(
        "the label ", QuoteText(reference_labels[k]), " is action ", entry->second,
        " here and action ", k,
        " there, but the other labels do not match; give both the same, distinct labels");
  }
  return by_position;
}

}  // namespace hannan
