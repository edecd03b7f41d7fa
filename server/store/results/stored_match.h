#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "server/engine/match/match.h"
#include "server/store/journal/journal_observer.h"
#include "server/store/results/result_writer.h"

namespace hannan {

// A networked match with its result directory. Each round is appended to the journal, then played,
// then recorded in the results. Not thread-safe.
class StoredMatch {
 public:
  // Starts the match in a new or empty directory, or resumes an unfinished one from its journal. A
  // rejected directory is left unchanged. `check_cancelled` is called before each replayed round,
  // and its error aborts the replay.
  static absl::StatusOr<std::unique_ptr<StoredMatch>> Open(
      PlanPtr plan, const Path& directory, const std::function<absl::Status()>& check_cancelled,
      Sinks sinks = {});

  const PlanPtr& plan() const { return plan_; }
  Match& match() { return *match_; }
  const v1::Summary& summary() const { return match_->recording().summary(); }
  const Path& directory() const { return result_writer_.directory(); }
  // Null if the match keeps no journal.
  std::shared_ptr<const File> journal_file() const { return journal_ ? journal_->file() : nullptr; }

 private:
  StoredMatch(PlanPtr plan, File lock)
      : plan_(std::move(plan)), result_writer_(*plan_, std::move(lock)) {}
  absl::Status OpenJournal(const std::function<absl::Status()>& check_cancelled);

  PlanPtr plan_;
  ResultWriter result_writer_;
  std::optional<JournalObserver> journal_;
  std::unique_ptr<Match> match_;
};

// Returns an error that names a difference, unless `directory` holds this plan's spec and game.
absl::Status CheckSameMatch(const Plan& plan, const Path& directory);

// Fills an unset seed or version of `spec` from the spec stored in `directory`, so that the match
// can resume there.
void InheritStoredSeedAndVersion(const Path& directory, v1::Spec& spec);

}  // namespace hannan
