#pragma once

#include <memory>

#include "server/engine/match/recording.h"
#include "server/store/files/files.h"

namespace hannan {

// Writes the resolved spec and its game files into `directory`.
absl::Status StoreSpec(const Plan& plan, const Path& directory);

// Writes a match's result directory, which docs/results.md describes. The summary says "incomplete"
// until Close. Metrics are appended as they are recorded, so they survive a killed process.
class ResultWriter final : public RecordingSink {
 public:
  // Fails unless `directory` is new or empty. `plan` must outlive the writer.
  static absl::StatusOr<std::unique_ptr<ResultWriter>> Create(const Plan& plan,
                                                              const Path& directory);
  // `lock` is from LockDirectory. Existing results are overwritten when the first summary arrives.
  ResultWriter(const Plan& plan, File lock)
      : plan_(plan), directory_(lock.path()), lock_(std::move(lock)) {}

  const Path& directory() const { return directory_; }

  absl::Status OnSummary(const v1::Summary& summary) override;
  absl::Status OnSnapshot(const Snapshot& snapshot) override;
  absl::Status OnTranscriptEntry(const v1::TranscriptEntry& entry) override;
  absl::Status OnMatchEnd(const Recording& recording) override;
  absl::Status Close(const v1::Summary& summary) override;

 private:
  absl::Status WriteSummary(const v1::Summary& summary) const;
  absl::Status WriteFinalCsv(const Batch& values) const;
  // Appends the names of the files that it writes to `names`.
  absl::Status WritePlayerFiles(const SavedState& arrays, std::vector<std::string>& names) const;

  const Plan& plan_;
  Path directory_;
  File lock_;
  File metrics_file_, samples_file_;
  File transcript_file_;  // Opened for the first entry.
  Index sample_count_ = std::min(Samples::kCount, plan_.replicas().count);
  // The names of the result files. Empty until all of them are on disk.
  std::vector<std::string> completed_files_;
};

}  // namespace hannan
