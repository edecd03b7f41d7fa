#pragma once

#include <memory>
#include <optional>

#include "hannan/v1/library.pb.h"
#include "library/player_arrays.h"
#include "server/store/results/stored_match.h"

namespace hannan {

// A match that its caller steps, as hannan.h describes.
class Stepper final : private RecordingSink {
 public:
  // `arrays` is null, or shared with a stepper whose plan differs only in its seed.
  static absl::StatusOr<std::unique_ptr<Stepper>> Start(PlanPtr plan, v1::LibraryOptions options,
                                                        std::shared_ptr<PlayerArrays> arrays);
  absl::StatusOr<std::unique_ptr<Stepper>> CloneWithSeed(std::uint64_t seed) const;

  absl::StatusOr<int> Step();
  absl::Status Transcribe(const v1::TranscriptEntry& entry);
  absl::Status Stop(const absl::Status& reason);
  // Makes later calls fail. Call it after an exception, which may leave inconsistent state.
  void MarkFailed() { has_failed_ = true; }

  const Plan& plan() const { return *plan_; }
  absl::StatusOr<hannan_array> GetArray(int name, int player);
  absl::StatusOr<const StateArray*> GetState(int player, int index) const;
  absl::StatusOr<v1::Summary> GetSummary() const;
  std::string FormatTranscripts() const;
  absl::Status Save(const Path& directory) const;

 private:
  Stepper(PlanPtr plan, v1::LibraryOptions options)
      : plan_(std::move(plan)), options_(std::move(options)) {}
  absl::Status Initialize();
  absl::Status CheckUsable() const;
  absl::Status CheckFinished() const;
  absl::Status OnSnapshot(const Snapshot& snapshot) override;

  // Each of these runs until it needs the caller, and returns the request for hannan_step.
  absl::StatusOr<int> RunTimeSlice();
  absl::StatusOr<int> AdvanceDriver();
  absl::StatusOr<int> RequestInput();
  absl::StatusOr<int> Finish(const absl::Status& stop_reason);

  absl::Status ReadActions();
  absl::Status ReadOutcomes();
  void WriteContexts();
  void WriteActions(const RoundInputs& round);
  void WriteFeedback();
  absl::StatusOr<hannan_array> GetResult(int name, int player);

  PlanPtr plan_;
  v1::LibraryOptions options_;
  std::shared_ptr<PlayerArrays> arrays_;
  bool is_simulated_ =
      !plan_->has_mechanism() && options_.seats().empty() && options_.every_seat().empty();
  bool reveals_actions_ = false;

  // match_ points to either in_memory_match_, which may have a result_writer_, or stored_match_.
  std::unique_ptr<ResultWriter> result_writer_;
  std::unique_ptr<Match> in_memory_match_;
  std::unique_ptr<StoredMatch> stored_match_;
  Match* match_ = nullptr;

  int request_ = HANNAN_BUSY;
  bool has_failed_ = false;
  std::vector<v1::TranscriptEntry> transcript_entries_;
  std::vector<Snapshot> snapshots_;
  // Flat copies of snapshots_, filled on demand.
  std::vector<std::int64_t> rounds_;
  std::vector<Statistics> curves_;
};

}  // namespace hannan
