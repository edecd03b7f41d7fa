#include "server/studies/tournament/manifest.h"

#include <algorithm>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/text.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

// Returns each comment of `manifest`, split at its first colon.
std::vector<std::pair<std::string, std::string>> ParseManifestComments(
    const std::string& manifest) {
  std::vector<std::pair<std::string, std::string>> comments;
  for (absl::string_view line : absl::StrSplit(manifest, '\n')) {
    if (!absl::ConsumePrefix(&line, "# ")) continue;
    const std::pair<std::string, std::string> comment =
        absl::StrSplit(line, absl::MaxSplits(": ", 1));
    comments.push_back(comment);
  }
  return comments;
}

// Returns nullopt unless `key` is that of an entrant's comment.
std::optional<int> ParseCohort(absl::string_view key) {
  if (key == "entrant") return 0;
  int cohort = 0;
  if (absl::ConsumePrefix(&key, "late entrant ") && absl::SimpleAtoi(key, &cohort)) return cohort;
  return std::nullopt;
}

// Returns each entrant's seats and each file's digest, keyed by a description for error messages.
std::map<std::string, std::string> ParseManifestEntries(const std::string& manifest) {
  std::map<std::string, std::string> entries;
  std::string entrant;
  for (const auto& [key, value] : ParseManifestComments(manifest)) {
    if (ParseCohort(key)) {
      entrant = "the entrant " + QuoteText(value);
      entries[entrant] = "";
    } else {
      entries[key == "its seats" ? entrant : "the file " + key] = value;
    }
  }
  return entries;
}

}  // namespace

std::string FormatManifestEntry(const Entrant& entrant) {
  return absl::StrCat(
      entrant.cohort == 0 ? "# entrant" : absl::StrCat("# late entrant ", entrant.cohort), ": ",
      entrant.name,
      entrant.seats.empty() ? "" : "\n# its seats: ", absl::StrJoin(entrant.seats, " "), "\n");
}

void SortEntrantsByManifest(const std::string& manifest, std::vector<Entrant>& entrants) {
  // By name: the cohort, and the index in the manifest.
  std::map<std::string, std::pair<int, int>> sort_keys;
  int next_cohort = 0;
  for (const auto& [key, name] : ParseManifestComments(manifest)) {
    if (const std::optional<int> cohort = ParseCohort(key)) {
      sort_keys.emplace(name, std::pair(*cohort, static_cast<int>(sort_keys.size())));
      next_cohort = std::clamp(*cohort, 0, static_cast<int>(sort_keys.size())) + 1;
    }
  }
  for (Entrant& entrant : entrants) {
    entrant.cohort = sort_keys.try_emplace(entrant.name, next_cohort, 0).first->second.first;
  }
  std::ranges::stable_sort(entrants, {}, [&](const Entrant& e) { return sort_keys.at(e.name); });
}

std::string DescribeManifestChanges(const std::string& stored, const std::string& current) {
  const auto parse_rules = [](const std::string& manifest) {
    v1::Tournament rules;
    FieldOrigins unused;
    // A partial parse is enough for an error message.
    ReadYaml({"tournament.yaml", manifest}, rules, unused).IgnoreError();
    return rules;
  };
  std::string report;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(parse_rules(stored), parse_rules(current));
  }
  std::vector<std::string> changes;
  for (const absl::string_view line : absl::StrSplit(report, '\n', absl::SkipEmpty())) {
    changes.push_back(SanitizeText(std::string(line), 120));
  }
  const auto entries = ParseManifestEntries(current);
  for (const auto& [subject, value] : ParseManifestEntries(stored)) {
    if (!entries.contains(subject)) {
      changes.push_back(subject + " is missing");
    } else if (entries.at(subject) != value) {
      changes.push_back(subject +
                        (subject.starts_with("the file") ? " has changed" : " has other seats"));
    }
  }
  constexpr std::size_t kMaxListedChanges = 5;
  if (changes.size() > kMaxListedChanges) {
    changes[kMaxListedChanges] = absl::StrCat("and ", changes.size() - kMaxListedChanges, " more");
    changes.resize(kMaxListedChanges + 1);
  }
  return changes.empty() ? "its tournament.yaml was edited" : absl::StrJoin(changes, "; ");
}

}  // namespace hannan
