#pragma once

#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {

// Returns the entrant's file or directory in `agents`, or else the paths that its command names. A
// subdirectory of the roster's directory that contains such a path is returned instead, unless
// it also contains another entrant's file or one of `private_directories`.
std::set<Path> FindSubmissionPaths(const TournamentSchedule& schedule, const Entrant& entrant,
                                   const std::set<Path>& private_directories);

// Tracks which version of each entrant's submission the stored matches were played by.
class SubmissionTracker {
 public:
  // Reads `hash_file`, if it exists. `schedule` must outlive the tracker.
  static absl::StatusOr<SubmissionTracker> Open(const TournamentSchedule& schedule, Path hash_file,
                                                std::set<Path> private_directories);

  // Hashes every submission, and returns the entrants whose hashes differ from the saved ones. A
  // submission that has been removed, or has no saved hash, does not count as changed. With
  // `code_only`, only source files and executables are compared.
  std::set<int> DetectChanges(bool code_only = false);
  // Saves the hashes of the last DetectChanges, for every entrant but those in `stale`, whose
  // matches may be of two versions. They count as changed until the next Save.
  absl::Status Save(const std::set<int>& stale = {});

 private:
  SubmissionTracker(const TournamentSchedule& schedule, Path hash_file,
                    std::set<Path> private_directories)
      : schedule_(&schedule),
        hash_file_(std::move(hash_file)),
        private_directories_(std::move(private_directories)) {}

  const TournamentSchedule* schedule_;
  Path hash_file_;
  std::set<Path> private_directories_;
  v1::SubmissionHashes saved_;
  std::map<int, v1::SubmissionHashes::Hashes> current_;  // By entrant.
};

}  // namespace hannan
