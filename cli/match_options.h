#pragma once

#include "cli/command.h"
#include "client/learners/learners.h"
#include "hannan/v1/control.pb.h"
#include "server/engine/match/match.h"

namespace hannan {

// Returns `path`, or the installed example of that name if `path` starts with "examples/" and does
// not exist.
Path FindSpec(const std::string& path);

// The --generated-in option, for programs that write specs, such as the Python package. See
// LoadSpec.
Option CreateGeneratedInOption(std::string& directory);

// The options and output shared by the commands that play a spec.
class MatchOptions {
 public:
  // Returns SPEC, --out and the other shared options, followed by `extra_options`.
  std::vector<Option> GetOptions(std::vector<Option> extra_options);

  bool has_spec() const { return !spec_path_.empty(); }
  bool has_overrides() const { return !overrides_.empty(); }
  // Loads the spec at `path` with the --set overrides.
  absl::StatusOr<SpecFile> LoadSource(const std::string& path) const {
    return LoadSpec(FindSpec(path), overrides_, generated_in_);
  }
  absl::StatusOr<PlanPtr> LoadPlan();
  // As LoadPlan, but a missing seed or version is taken from the match stored in --out.
  absl::StatusOr<PlanPtr> LoadResumablePlan(const SeatOverrides& seat_overrides);

  // Returns --out, or else the first of results/NAME, results/NAME-2, ... that did not exist at the
  // first call.
  const Path& GetOutputDirectory();
  // Returns the output directory's name, sanitized for use as a match name.
  std::string GetMatchName();
  // Returns --out for a multi-match server. Fails if it is unset or holds a single match.
  absl::StatusOr<Path> GetMultiMatchDirectory() const;

  // Prints a small user-supplied payoff table as it was parsed, so that the user can check it.
  void PrintPayoffTable() const;
  // Prints the payoff table, the round after which the match resumes, and the journal's size.
  void PrintStartInfo(const v1::CreateReply& create_reply, const v1::MatchStatus& status) const;

  // Prints the summary table. Returns the match's status; an error also names the output directory.
  absl::Status PrintResults(const MatchResult& match_result, bool resumable);

 private:
  absl::StatusOr<PlanPtr> CreatePlan(SpecFile source, const SeatOverrides& seat_overrides);

  std::string spec_path_;
  std::string out_, generated_in_;
  Path output_directory_;
  std::string payoff_table_;
  std::vector<std::string> overrides_;
  bool quiet_ = false;
};

}  // namespace hannan
