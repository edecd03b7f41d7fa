#include "server/store/results/stored_match.h"

#include <google/protobuf/util/message_differencer.h>

#include "common/limits.h"
#include "common/text.h"
#include "server/engine/spec/yaml.h"
#include "server/store/journal/replayer.h"
#include "server/store/results/known_faults.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {

absl::StatusOr<v1::Spec> LoadStoredSpec(const Path& directory) {
  const Path path = directory / "spec.yaml";
  HANNAN_ASSIGN_OR_RETURN(std::string text, ReadFile(path, limits::kMaxGameFileBytes));
  v1::Spec spec;
  FieldOrigins origins;
  HANNAN_RETURN_IF_ERROR(ReadYaml({path, std::move(text)}, spec, origins));
  return spec;
}

// Returns the seconds played so far, or an error if the match cannot be resumed.
absl::StatusOr<double> CheckResumable(const Plan& plan, const Path& directory) {
  const auto stored = LoadSummary(directory);
  if (!stored.ok() && !absl::IsDataLoss(stored.status())) return stored.status();
  const v1::Summary summary = stored.value_or(v1::Summary());
  const bool has_journal = PathExists(directory / kJournalName);
  const bool is_unrecoverable =
      plan.journalled() ? !has_journal && summary.rounds_played() > 0 : plan.networked();
  if (LoadSummaryIfComplete(directory) || summary.simulated() || is_unrecoverable) {
    return DirectoryNotEmptyError(directory);
  }
  HANNAN_RETURN_IF_ERROR(CheckSameMatch(plan, directory));
  if (has_journal && stored.ok() && summary.version() < kFirstFaultFreeVersion) {
    HANNAN_RETURN_IF_ERROR(CheckContinuable(plan));
  }
  if (has_journal) {
    HANNAN_ASSIGN_OR_RETURN(JournalReader reader, JournalReader::Open(directory / kJournalName));
    v1::JournalRecord record;
    for (bool has_more = true; has_more;) {
      HANNAN_ASSIGN_OR_RETURN(has_more, reader.Next(record));
    }
  }
  return summary.play_seconds();
}

absl::Status CheckDiskSpace(const Plan& plan, const Path& directory) {
  std::error_code error;
  const auto available_bytes =
      static_cast<double>(std::filesystem::space(directory, error).available);
  if (error || EstimateJournalBytes(plan) <= available_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the journal would take about ", FormatBytes(EstimateJournalBytes(plan)), ", and ",
      directory.string(), " has ", FormatBytes(available_bytes),
      " free; free disk space, play fewer rounds or replicas, or set `journal: false`"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<StoredMatch>> StoredMatch::Open(
    PlanPtr plan, const Path& directory, const std::function<absl::Status()>& check_cancelled,
    Sinks sinks) {
  HANNAN_ASSIGN_OR_RETURN(File lock, LockDirectory(directory));
  double earlier_seconds = 0;
  if (PathExists(directory / "spec.yaml")) {
    HANNAN_ASSIGN_OR_RETURN(earlier_seconds, CheckResumable(*plan, directory));
  } else {
    HANNAN_RETURN_IF_ERROR(CheckDirectoryEmpty(directory));
    HANNAN_RETURN_IF_ERROR(CheckDiskSpace(*plan, directory));
  }
  std::unique_ptr<StoredMatch> stored(new StoredMatch(std::move(plan), std::move(lock)));
  sinks.push_back(&stored->result_writer_);
  HANNAN_ASSIGN_OR_RETURN(
      stored->match_, Match::Start(*stored->plan_, {{.earlier_seconds = earlier_seconds}}, sinks));
  if (stored->plan_->journalled()) HANNAN_RETURN_IF_ERROR(stored->OpenJournal(check_cancelled));
  return stored;
}

absl::Status StoredMatch::OpenJournal(const std::function<absl::Status()>& check_cancelled) {
  const Path path = directory() / kJournalName;
  std::int64_t valid_byte_count = 0;
  if (PathExists(path)) {
    HANNAN_ASSIGN_OR_RETURN(JournalReader reader, JournalReader::Open(path));
    Replayer replayer(std::move(reader), *match_);
    for (bool has_more = true; has_more;) {
      HANNAN_RETURN_IF_ERROR(check_cancelled());
      HANNAN_ASSIGN_OR_RETURN(has_more, replayer.PlayRound());
    }
    valid_byte_count = replayer.valid_byte_count();
  }
  HANNAN_ASSIGN_OR_RETURN(JournalWriter writer, JournalWriter::Open(path, valid_byte_count));
  match_->AddObserver(journal_.emplace(std::move(writer)));
  return SyncParentDirectory(path);
}

absl::Status CheckSameMatch(const Plan& plan, const Path& directory) {
  const auto text = ReadFile(directory / "spec.yaml", limits::kMaxGameFileBytes);
  if (const std::string expected_text = WriteYaml(plan.GetSeededSpec());
      text.ok() && text->size() < expected_text.size() && !PathExists(directory / "summary.json") &&
      expected_text.starts_with(*text)) {
    return absl::OkStatus();  // A power failure truncated spec.yaml during creation.
  }
  const auto loaded_spec = LoadStoredSpec(directory);
  if (!loaded_spec.ok() || !loaded_spec->has_seed()) {
    return absl::DataLossError(absl::StrCat(
        (directory / "spec.yaml").string(),
        " is damaged, and cannot be rebuilt; restore it from a copy, or choose another --out"));
  }
  const v1::Spec& stored = *loaded_spec;
  std::string differences;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&differences);
    differencer.Compare(stored, plan.GetSeededSpec());
  }
  for (const auto& [name, file] : plan.source().files) {
    const auto content = ReadFile(directory / name, limits::kMaxGameFileBytes);
    if (content.ok() && !content->empty() && *content != file.content) {
      absl::StrAppend(&differences, "modified: ", name, "\n");
    }
  }
  if (differences.empty()) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat(directory.string(), " holds a match with a different spec (",
                   SanitizeText(differences.substr(0, differences.find('\n')), 200),
                   "), and results are never overwritten; use the same spec to resume it, or "
                   "choose another --out"));
}

void InheritStoredSeedAndVersion(const Path& directory, v1::Spec& spec) {
  const auto stored = LoadStoredSpec(directory);
  if (!stored.ok() || !stored->has_seed()) return;
  if (!spec.has_seed()) spec.set_seed(stored->seed());
  if (spec.version() == 0) spec.set_version(stored->version());
  if (spec.game().has_mechanism() && spec.version() > 0 &&
      !FormatOptions{spec.version()}.derived_mechanism_fields) {
    v1::Mechanism& mechanism = *spec.mutable_game()->mutable_mechanism();
    if (mechanism.numerical_vectors()) mechanism.clear_vectors();
    mechanism.clear_numerical_vectors();
    mechanism.clear_gains();
    mechanism.clear_payoffs();
  }
}

}  // namespace hannan
