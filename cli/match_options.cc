#include "cli/match_options.h"

#include "cli/inspection_text.h"
#include "cli/print.h"
#include "cli/summary_table.h"
#include "common/text.h"
#include "server/engine/analysis/inspection.h"
#include "server/service/matches/match_manager.h"
#include "server/studies/process/child_process.h"

namespace hannan {

Path FindSpec(const std::string& path) {
  if (!path.starts_with("examples/") || PathExists(path)) return path;
  const Path installed_path =
      Path(GetExecutablePath()).parent_path().parent_path() / "share/hannan" / path;
  return PathExists(installed_path) ? installed_path : Path(path);
}

Option CreateGeneratedInOption(std::string& directory) {
  return {"--generated-in", &directory,
          "For a generated SPEC: the directory that its file paths and commands are relative to"};
}

std::vector<Option> MatchOptions::GetOptions(std::vector<Option> extra_options) {
  extra_options.insert(
      extra_options.begin(),
      {{"SPEC", &spec_path_, "The match, as a YAML file", true},
       {"-o,--out", &out_, "A new output directory (default: results/NAME)"},
       {"--set", &overrides_, "Override a field of the spec: path=value. May be repeated"},
       {"-q,--quiet", &quiet_, "Print no tables"}});
  extra_options.push_back(CreateGeneratedInOption(generated_in_));
  return extra_options;
}

absl::StatusOr<PlanPtr> MatchOptions::CreatePlan(SpecFile source,
                                                 const SeatOverrides& seat_overrides) {
  constexpr Index kMaxProfilesShown = 36;
  HANNAN_ASSIGN_OR_RETURN(
      PlanPtr plan, Plan::Create(std::move(source), GetBuiltInLearnerFactory(), seat_overrides));
  const v1::Game& game = plan->spec().game();
  if (quiet_ || (!game.has_file() && !game.has_normal_form())) return plan;
  if (const auto table = GetPayoffTable(plan->game());
      table && table->profile_count() <= kMaxProfilesShown) {
    const v1::Inspection inspection = InspectGame(plan->game());
    if (inspection.has_payoffs()) payoff_table_ = FormatPayoffTable(inspection);
  }
  return plan;
}

absl::StatusOr<PlanPtr> MatchOptions::LoadPlan() {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSource(spec_path_));
  return CreatePlan(std::move(source), {});
}

absl::StatusOr<PlanPtr> MatchOptions::LoadResumablePlan(const SeatOverrides& seat_overrides) {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSource(spec_path_));
  InheritStoredSeedAndVersion(GetOutputDirectory(), source.spec);
  return CreatePlan(std::move(source), seat_overrides);
}

const Path& MatchOptions::GetOutputDirectory() {
  if (output_directory_.empty()) {
    output_directory_ =
        out_.empty() ? FindUnusedPath("results/" + Path(spec_path_).stem().string()) : Path(out_);
  }
  return output_directory_;
}

std::string MatchOptions::GetMatchName() {
  return SanitizeMatchName(NormalizeDirectoryPath(GetOutputDirectory()).filename());
}

absl::StatusOr<Path> MatchOptions::GetMultiMatchDirectory() const {
  if (out_.empty()) return Invalid("give a SPEC, or --out DIR for a server of many matches");
  if (PathExists(Path(out_) / "spec.yaml")) {
    return Invalid(out_, " holds a single match; resume it with `hannan serve ",
                   (Path(out_) / "spec.yaml").string(), " --out ", out_, "`");
  }
  return Path(out_);
}

void MatchOptions::PrintPayoffTable() const { Print("{}", payoff_table_); }

void MatchOptions::PrintStartInfo(const v1::CreateReply& create_reply,
                                  const v1::MatchStatus& status) const {
  if (quiet_) return;
  PrintPayoffTable();
  if (status.rounds_played() > 0) {
    PrintLine("Resuming after round {}", status.rounds_played());
  }
  if (create_reply.journal_bytes() > 0) {
    PrintLine("The journal will take about {}", FormatBytes(create_reply.journal_bytes()));
  }
}

absl::Status MatchOptions::PrintResults(const MatchResult& match_result, bool resumable) {
  const auto& [summary, outcome] = match_result;
  const std::string directory = GetOutputDirectory();
  if (!quiet_) {
    PrintLine("{}\nResults: {} (open report.html)", FormatSummaryTable(summary), directory);
  }
  if (outcome.ok()) return outcome;
  return AttachFailureKind(
      FailureKind::kMatchStopped,
      {outcome.code(),
       absl::StrCat(
           outcome.message(), ". The match stopped after round ", summary.rounds_played(), " of ",
           summary.rounds(), "; the results so far are in ", directory, ", marked incomplete",
           resumable ? absl::StrCat(". To resume, run the same command with --out ", directory)
                     : "")});
}

}  // namespace hannan
