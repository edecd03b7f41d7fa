//   NFG 1 (R|D) "title" { "player"... }
//   ( { count... } | { { "label"... }... } )  ["comment"]
//   ( payoff... | { { "name" payoff[,]... }... } outcome... )
#include "server/engine/formats/nfg.h"

#include <cmath>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "common/limits.h"
#include "common/text.h"

namespace hannan {
namespace {

class NfgReader {
 public:
  explicit NfgReader(const InputFile& file) : file_(file), remaining_(file.text()) {}

  absl::StatusOr<Table> Read() {
    HANNAN_RETURN_IF_ERROR(file_.CheckText());
    const std::string_view kind = ReadToken();
    if (kind == "EFG") return Error("this is a game tree; a .nfg file starts with NFG 1 R");
    if (kind != "NFG" || ReadToken() != "1" || !std::ranges::count(kPrecisions, ReadToken())) {
      return Error("a .nfg file starts with NFG 1 R");
    }
    HANNAN_ASSIGN_OR_RETURN(std::string title, ReadString("the title"));
    if (title.empty()) title = std::filesystem::path(file_.name).stem();
    HANNAN_ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadStringList("player names"));
    std::vector<Role> roles;
    HANNAN_ASSIGN_OR_RETURN(const Index profiles, ReadRoles(names, roles));
    if (Peek() == '"') HANNAN_RETURN_IF_ERROR(ReadString("the comment").status());

    // Payoffs are read before the table is allocated, so a header with false sizes costs no memory.
    const Index players = std::ssize(roles);
    std::vector<double> payoffs;
    std::vector<Index> outcomes;
    if (TryConsume('{')) {
      HANNAN_RETURN_IF_ERROR(ReadOutcomes(players, profiles, payoffs, outcomes));
    } else {
      HANNAN_RETURN_IF_ERROR(ReadPayoffs(players * profiles, "the table", payoffs));
    }
    if (Peek() != '\0') {
      return Error("expected the end of the file after the table, found ",
                   DescribeToken(ReadToken()), "; check the numbers of strategies");
    }
    Table table(title, std::move(roles));
    for (Index profile = 0; profile < profiles; ++profile) {
      const Index first = players * (outcomes.empty() ? profile : outcomes[profile]);
      for (int i = 0; i < players; ++i) table.payoff(i, profile) = payoffs[first + i];
    }
    return table;
  }

 private:
  static constexpr std::string_view kPrecisions[] = {"R", "D"};

  absl::StatusOr<Index> ReadRoles(const std::vector<std::string>& names, std::vector<Role>& roles) {
    HANNAN_RETURN_IF_ERROR(Expect('{', "before the strategies"));
    std::vector<Index> counts;
    for (const std::string& name : names) {
      Role& role = roles.emplace_back(name, ActionSet(), std::vector<std::string>());
      if (Peek() == '{') {
        HANNAN_ASSIGN_OR_RETURN(role.labels, ReadStringList("strategy labels"));
        role.actions.size = std::ssize(role.labels);
      } else {
        HANNAN_ASSIGN_OR_RETURN(
            role.actions.size,
            ReadInteger("a number of strategies for each player", limits::kMaxActions));
      }
      counts.push_back(role.actions.size);
    }
    HANNAN_RETURN_IF_ERROR(Expect(
        '}', absl::StrCat("after the strategies of ", FormatCount(std::ssize(names), "player"))));
    auto profiles = Table::CountProfiles(counts);
    if (!profiles.ok()) return Error(profiles.status().message());
    return profiles;
  }

  // Outcome 0 pays nothing.
  absl::Status ReadOutcomes(Index players, Index profiles, std::vector<double>& payoffs,
                            std::vector<Index>& outcomes) {
    payoffs.assign(players, 0);
    while (TryConsume('{')) {
      HANNAN_RETURN_IF_ERROR(ReadString("the outcome's name").status());
      HANNAN_RETURN_IF_ERROR(ReadPayoffs(players, "the outcome", payoffs));
      HANNAN_RETURN_IF_ERROR(Expect('}', "after one payoff for each player"));
    }
    HANNAN_RETURN_IF_ERROR(Expect('}', "after the outcomes"));
    const Index outcome_count = std::ssize(payoffs) / players - 1;
    while (std::ssize(outcomes) < profiles) {
      if (Peek() == '\0') {
        return Error("the file ends after ", outcomes.size(), " of ",
                     FormatCount(profiles, "outcome number"), "; is it truncated?");
      }
      HANNAN_ASSIGN_OR_RETURN(const Index outcome, ReadInteger("an outcome number", outcome_count));
      outcomes.push_back(outcome);
    }
    return absl::OkStatus();
  }

  absl::Status ReadPayoffs(Index count, const char* section, std::vector<double>& payoffs) {
    for (Index i = 0; i < count; ++i) {
      const std::string_view token = ReadToken();
      const std::optional<double> payoff = ParseNumber(token);
      if (!payoff) {
        return Error("expected payoff ", i + 1, " of ", count, " in ", section, ", found ",
                     DescribeToken(token));
      }
      if (!(std::abs(*payoff) <= limits::kMaxMagnitude)) {
        return Error("the payoff ", QuoteText(token), " ", CheckFinite("", *payoff).message());
      }
      payoffs.push_back(*payoff);
      // Gambit allows commas within an outcome only. Elsewhere one could be a decimal comma.
      if (section == std::string_view("the outcome")) TryConsume(',');
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Index> ReadInteger(const char* description, Index max_value) {
    const std::string_view token = ReadToken();
    const double value = ParseNumber(token).value_or(-1);
    if (value >= 0 && value <= static_cast<double>(max_value) && value == std::floor(value)) {
      return static_cast<Index>(value);
    }
    return Error("expected ", description, " (at most ", max_value, "), found ",
                 DescribeToken(token));
  }

  absl::StatusOr<std::vector<std::string>> ReadStringList(const char* description) {
    HANNAN_RETURN_IF_ERROR(Expect('{', absl::StrCat("before the ", description)));
    std::vector<std::string> strings;
    while (Peek() == '"' && std::ssize(strings) <= limits::kMaxActions) {
      HANNAN_ASSIGN_OR_RETURN(strings.emplace_back(), ReadString(description));
    }
    HANNAN_RETURN_IF_ERROR(Expect('}', absl::StrCat("after the quoted ", description)));
    return strings;
  }

  absl::StatusOr<std::string> ReadString(const char* description) {
    if (!TryConsume('"')) {
      return Error("expected ", description, " in double quotes, found ",
                   DescribeToken(ReadToken()));
    }
    std::string text;
    for (std::size_t i = 0; i < remaining_.size(); ++i) {
      if (remaining_[i] == '"') {
        remaining_.remove_prefix(i + 1);
        return text;
      }
      const std::string_view pair = remaining_.substr(i, 2);
      if (pair == "\\\"" || pair == "\\\\") ++i;
      text += remaining_[i];
    }
    return Error("the quote that opens ", description, " is never closed; is the file truncated?");
  }

  absl::Status Expect(char delimiter, const std::string& position) {
    if (TryConsume(delimiter)) return absl::OkStatus();
    return Error("expected '", std::string(1, delimiter), "' ", position, ", found ",
                 DescribeToken(ReadToken()));
  }

  // Skips whitespace and returns the next character, or NUL at the end of the file.
  char Peek() {
    std::size_t space_count = 0;
    while (space_count < remaining_.size() && absl::ascii_isspace(remaining_[space_count])) {
      ++space_count;
    }
    // Trailing whitespace stays, so that errors point at the last line with text.
    if (space_count == remaining_.size()) return '\0';
    remaining_.remove_prefix(space_count);
    return remaining_.front();
  }

  bool TryConsume(char delimiter) {
    if (Peek() != delimiter) return false;
    remaining_.remove_prefix(1);
    return true;
  }

  // Returns one delimiter, or the text up to the next delimiter or whitespace. Empty at the end.
  std::string_view ReadToken() {
    const auto is_delimiter = [](char c) { return c == '{' || c == '}' || c == ',' || c == '"'; };
    if (Peek() == '\0') return {};
    std::size_t n = 1;
    while (!is_delimiter(remaining_[0]) && n < remaining_.size() && !is_delimiter(remaining_[n]) &&
           !absl::ascii_isspace(remaining_[n])) {
      ++n;
    }
    const std::string_view token = remaining_.substr(0, n);
    remaining_.remove_prefix(n);
    return token;
  }

  static std::string DescribeToken(std::string_view token) {
    if (token == ",") return "a comma; write decimals with a point";
    return token.empty() ? "the end of the file; is it truncated?" : QuoteText(token);
  }

  template <class... Parts>
  absl::Status Error(const Parts&... parts) const {
    return file_.Error(1 + std::count(file_.text().begin(), remaining_.begin(), '\n'), parts...);
  }

  const InputFile& file_;
  std::string_view remaining_;
};

}  // namespace

absl::StatusOr<Table> ReadNfg(const InputFile& file) { return NfgReader(file).Read(); }

}  // namespace hannan
