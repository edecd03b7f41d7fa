#pragma once

#include "hannan/v1/tournament.pb.h"
#include "server/engine/plan/plan.h"
#include "server/studies/tournament/grading.h"
#include "server/studies/tournament/roster.h"

namespace hannan {

struct ScheduledMatch {
  int game;
  std::vector<int> entrants;  // By seat.
  int group = 0;              // Shared by the rotations of one group.
  int repeat = 0;             // The number of earlier matches with the same game and seating.
};

// A validated tournament file, with its entrants and matches. A match's index is its job number.
// Immutable.
class TournamentSchedule {
 public:
  // If `output_directory` holds a tournament, its seed is the default. Its entrants and matches
  // keep their indices, and those of late entrants are appended.
  static absl::StatusOr<TournamentSchedule> Load(const Path& file, const Path& output_directory,
                                                 const LearnerFactory& learners);
  // Loads only the games and baselines, so the roster and the submissions need not exist.
  static absl::StatusOr<TournamentSchedule> LoadGames(const Path& file,
                                                      const LearnerFactory& learners);

  const v1::Tournament& rules() const { return rules_; }
  FormatOptions format() const { return {rules_.version()}; }
  const std::vector<Entrant>& entrants() const { return entrants_; }
  const std::vector<PlanPtr>& games() const { return games_; }
  const std::vector<Grading>& gradings() const { return gradings_; }
  const std::vector<ScheduledMatch>& matches() const { return matches_; }

  // The manifest identifies the schedule. See manifest.h for its format.
  static constexpr char kManifestFileName[] = "tournament.yaml";
  std::string FormatManifest() const;
  // Returns the manifest that `output_directory` must hold, which may lack late entrants. Returns
  // AlreadyExistsError, with the differences, if the stored one differs in any other way.
  absl::StatusOr<std::string> GetExpectedManifest(const Path& output_directory) const;

  // Returns all entrants, in the order in which they are tried as stand-ins in `job`.
  std::vector<int> GetStandInOrder(int job) const;
  bool IsValidSeating(int job, const std::vector<int>& entrants) const;

  // In `match`, entrant -1 means the seat's default learner.
  absl::StatusOr<PlanPtr> CreateMatchPlan(const ScheduledMatch& match, std::uint64_t seed) const;
  std::uint64_t GetMatchSeed(int job) const;

 private:
  TournamentSchedule() = default;
  absl::Status Resolve(const Path& directory);
  absl::Status ReadEntrants(const Path& directory);
  absl::Status AddGame(int index, const Path& directory);
  absl::Status ReadRoles();
  // Adds the matches among the first `entrant_count` entrants that include one from
  // `first_new_entrant` on.
  absl::Status AddMatches(int game, int first_new_entrant, int entrant_count);

  v1::Tournament rules_;
  LearnerFactory learners_;
  bool games_only_ = false;
  std::vector<Entrant> entrants_;
  std::vector<PlanPtr> games_;
  std::vector<Grading> gradings_;
  std::vector<ScheduledMatch> matches_;
  std::string stored_manifest_;  // Empty if the stored manifest is missing or truncated.
};

}  // namespace hannan
