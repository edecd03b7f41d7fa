#include "server/store/results/replay.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/base/secrets.h"
#include "server/engine/spec/yaml.h"
#include "server/store/journal/replayer.h"
#include "server/store/results/comparison.h"
#include "server/store/results/known_faults.h"
#include "server/store/results/result_writer.h"
#include "server/store/results/state_recovery.h"
#include "server/store/results/summary.h"
#include "server/store/results/transcript_file.h"

namespace hannan {
namespace {

absl::StatusOr<PlanPtr> LoadStoredPlan(const ReplayOptions& options,
                                       const std::vector<std::string>& extra_metrics) {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSpec(options.directory / "spec.yaml", {}));
  v1::Spec extra_fields;
  FieldOrigins origins;
  HANNAN_RETURN_IF_ERROR(SetField("metrics", "[" + absl::StrJoin(extra_metrics, ",") + "]",
                                  "--metrics", extra_fields, origins));
  source.spec.MergeFrom(extra_fields);
  return Plan::Create(std::move(source), options.learners);
}

// Returns a replacement for a missing or corrupt summary. Its status is unset.
v1::Summary InferSummary(const Plan& plan, const Path& directory) {
  v1::Summary summary;
  summary.set_version(1);  // Or later.
  if (CheckSimulable(plan).ok() && !PathExists(directory / kJournalName)) {
    summary.set_simulated(true);
    summary.set_rounds_played(plan.rounds());
  }
  return summary;
}

// Whether the server has acted for a seat, or an agent has lost what it had learned.
bool HasSubstitutes(const v1::Summary& summary) {
  using enum IncidentKind;
  return std::ranges::any_of(summary.players(), [](const v1::PlayerSummary& player) {
    return CountIncidents(player, kSubstituted) > 0 || CountIncidents(player, kForfeited) > 0 ||
           CountIncidents(player, kRestarted) > 0;
  });
}

void AppendRoundRows(const RoundDriver& driver, std::string& out) {
  const Round& round = driver.round();
  const Game& game = driver.plan().game();
  for (Index r = 0; r < round.replica_count(); ++r) {
    for (int player = 0; driver.IsInLastRound(r) && player < game.player_count(); ++player) {
      const auto [i, member] = game.positions()[player];
      const Index lane = member * round.replica_count() + r;
      const std::string row_prefix = absl::StrCat(round.number, ",", r, ",", player, ",");
      const auto append = [&](const char* quantity, const auto& batch) {
        for (Index k = 0; k < batch.rows(); ++k) {
          absl::StrAppend(&out, row_prefix, quantity, ",", k, ",");
          AppendDouble(batch(k, lane), out);
          out += '\n';
        }
      };
      if (player == 0) append("state", round.state);
      if (!round.contexts.empty()) append("context", round.contexts[i].values);
      append("action", round.actions[i].indices);
      append("action", round.actions[i].points);
      append("payoff", round.outcomes[i].payoff);
      append("feedback", driver.feedback(i).values);
      if (const IndexBatch* sources = driver.feedback(i).source_rounds) {
        append("source_round", *sources);
      }
    }
  }
}

// Writes the recomputed results to `output_directory`. Returns the number of rounds played.
absl::StatusOr<int> RecomputeResults(const ReplayOptions& options, const Plan& plan,
                                     const v1::Summary& stored, const Path& output_directory) {
  const Path journal_path = options.directory / kJournalName;
  const bool is_local = stored.simulated() || !plan.networked();
  if (!is_local && !plan.journalled()) {
    return Invalid(options.directory.string(),
                   " was played with `journal: false`, so it cannot be replayed");
  }
  std::optional<AtomicFileWriter> csv;
  if (!options.csv_path.empty()) {
    HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter writer, AtomicFileWriter::Open(options.csv_path));
    csv.emplace(std::move(writer)).buffer() = "round,replica,player,quantity,component,value\n";
  }
  HANNAN_ASSIGN_OR_RETURN(const auto result_writer, ResultWriter::Create(plan, output_directory));
  HANNAN_ASSIGN_OR_RETURN(const auto match, Match::Start(plan, {{.simulated = stored.simulated()}},
                                                         {result_writer.get()}));
  std::optional<Replayer> replayer;
  if (!is_local) {
    HANNAN_ASSIGN_OR_RETURN(JournalReader reader, JournalReader::Open(journal_path));
    replayer.emplace(std::move(reader), *match);
  }
  const auto play_round = [&]() -> absl::StatusOr<bool> {
    if (replayer) return replayer->PlayRound();
    if (match->finished() || match->rounds_played() >= stored.rounds_played()) return false;
    HANNAN_RETURN_IF_ERROR(match->Advance());
    return true;
  };
  while (true) {
    HANNAN_ASSIGN_OR_RETURN(const bool has_round, play_round());
    if (!has_round) break;
    HANNAN_RETURN_IF_ERROR(options.progress(match->rounds_played(), plan.rounds()));
    if (!csv) continue;
    AppendRoundRows(match->driver(), csv->buffer());
    HANNAN_RETURN_IF_ERROR(csv->FlushIfFull());
  }
  if (match->rounds_played() < stored.rounds_played() && !(is_local && match->finished())) {
    return absl::DataLossError(
        absl::StrCat(journal_path.string(), " ends after round ", match->rounds_played(),
                     ", but the results are of round ", stored.rounds_played()));
  }
  const absl::Status stop_reason =
      match->finished() ? absl::OkStatus() : absl::AbortedError(stored.reason());
  if (absl::Status status = match->Finish(stop_reason, stored.play_seconds());
      status != stop_reason) {
    return status;
  }
  if (csv) HANNAN_RETURN_IF_ERROR(csv->Commit());
  return match->rounds_played();
}

}  // namespace

absl::StatusOr<ReplayResult> ReplayAndVerify(const ReplayOptions& options) {
  const Path& directory = options.directory;
  const auto loaded_summary = LoadSummary(directory);
  if (!absl::IsDataLoss(loaded_summary.status())) HANNAN_RETURN_IF_ERROR(loaded_summary.status());
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr stored_plan, LoadStoredPlan(options, {}));
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, options.extra_metrics.empty()
                                                  ? stored_plan
                                                  : LoadStoredPlan(options, options.extra_metrics));
  v1::Summary summary =
      loaded_summary.ok() ? *loaded_summary : InferSummary(*stored_plan, directory);
  std::vector<KnownFault> faults;
  if (loaded_summary.ok() && summary.version() < kFirstFaultFreeVersion) {
    faults = FindKnownFaults(*stored_plan);
  }
  const bool play_differs =
      std::ranges::contains(faults, KnownFault::Scope::kPlay, &KnownFault::scope);
  // The journal then holds the actions of the faulty rules, so built-in learners must choose again.
  const bool reruns_learners =
      play_differs && CheckSimulable(*stored_plan).ok() && !HasSubstitutes(summary);
  if (reruns_learners) {
    summary.set_simulated(true);
    if (IsComplete(summary)) summary.set_rounds_played(stored_plan->last_round());
  }

  std::error_code ignored;
  const Path output_directory =
      options.output_directory.empty()
          ? std::filesystem::temp_directory_path(ignored) / ("hannan-" + GenerateToken())
          : options.output_directory;
  const bool creates_output_directory = !PathExists(output_directory);
  const absl::Cleanup remove_temporary_directory = [&] {
    if (options.output_directory.empty()) std::filesystem::remove_all(output_directory, ignored);
  };
  const absl::StatusOr<int> rounds_played =
      RecomputeResults(options, *plan, summary, output_directory);
  if (!rounds_played.ok() && !(play_differs && absl::IsDataLoss(rounds_played.status()))) {
    return rounds_played.status();
  }
  if (!options.output_directory.empty() && !reruns_learners) {
    std::filesystem::copy_file(directory / kJournalName, output_directory / kJournalName, ignored);
    if (rounds_played.value_or(0) > 0 && !summary.simulated()) {
      HANNAN_RETURN_IF_ERROR(RecoverStateFiles(*plan, output_directory));
    }
  }
  // A match that was killed has only some of its metrics.csv, and its final.csv, if any, is stale.
  const bool is_truncated = IsComplete(summary) && !LoadSummaryIfComplete(directory);
  const bool has_all_results = loaded_summary.ok() && summary.rounds_played() > 0 && !is_truncated;
  const auto compare = [&](const char* name) {
    return CompareRows(directory / name, output_directory / name, stored_plan->series(),
                       !has_all_results, summary.version());
  };
  if (is_truncated && options.output_directory.empty()) {
    return absl::DataLossError(
        absl::StrCat("a file of ", directory.string(),
                     " is missing or truncated; add --out NEW to rebuild the results"));
  }
  absl::Status comparison = rounds_played.ok() ? compare("metrics.csv") : rounds_played.status();
  if (has_all_results && comparison.ok()) comparison = compare("final.csv");
  if (has_all_results && comparison.ok()) {
    comparison = CompareSummaries(directory, output_directory);
    if (IsComplete(summary)) comparison.Update(CompareTranscripts(directory, output_directory));
  }
  ReplayResult result{rounds_played.value_or(0),
                      IsComplete(summary) ? rounds_played.value_or(0) : plan->rounds(),
                      has_all_results};
  // Equal results rule out a fault, unless it affects the journal or lies outside the metrics.
  std::erase_if(faults, [&](const KnownFault& fault) {
    if (fault.scope == KnownFault::Scope::kOther) return false;
    return comparison.ok() && (reruns_learners || fault.scope == KnownFault::Scope::kMetrics);
  });
  if (!faults.empty()) result.faults = DescribeFaults(faults);
  if (comparison.ok()) return result;

  const auto is_cause = [](const auto& fault) { return fault.scope != KnownFault::Scope::kOther; };
  if (!absl::IsDataLoss(comparison) || std::ranges::none_of(faults, is_cause)) return comparison;
  const bool recomputable = reruns_learners || !play_differs;
  result.corrected = recomputable && !options.output_directory.empty();
  if (result.corrected) return result;
  if (creates_output_directory) std::filesystem::remove_all(output_directory, ignored);
  return absl::DataLossError(absl::StrCat(
      comparison.message(), ". These results come from a fault: ", result.faults,
      recomputable ? ". Add --out NEW to recompute them"
                   : ". Agents outside Hannan reacted to it, so play the match again"));
}

}  // namespace hannan
