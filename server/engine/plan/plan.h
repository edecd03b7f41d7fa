#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/engine/feedback/feedback_channel.h"
#include "server/engine/metrics/metric_set.h"
#include "server/engine/metrics/series_table.h"
#include "server/engine/plan/initial_state.h"
#include "server/engine/plan/player_keys.h"
#include "server/engine/plan/seats.h"
#include "server/engine/spec/spec_file.h"

namespace hannan {

struct LocalLearner {
  std::unique_ptr<Actor> actor;
  LearnerView view;
};

// A spec that has been checked and resolved, with its game. Immutable.
class Plan {
 public:
  // Errors name the file, line and field. `game`, unless it is null, replaces the spec's.
  static absl::StatusOr<std::shared_ptr<const Plan>> Create(
      SpecFile source, LearnerFactory learners, const SeatOverrides& overrides = {},
      std::shared_ptr<const Game> game = nullptr);

  // Returns a copy with another seed. It shares the game and repeats no validation.
  std::shared_ptr<const Plan> WithSeed(std::uint64_t seed) const;

  // The spec, with the version, replicas, feedback and learners filled in.
  const v1::Spec& spec() const { return source_->spec; }
  std::uint64_t seed() const { return seed_; }
  // Returns spec() with seed() set, which determines every result.
  v1::Spec GetSeededSpec() const;
  const SpecFile& source() const { return *source_; }

  const Game& game() const { return *game_; }
  bool has_mechanism() const { return game_->capabilities().external; }
  const std::optional<Point>& equilibrium() const { return metrics_->equilibrium(); }
  const MetricSet& metrics() const { return *metrics_; }
  Metrics NewMetrics(const Evaluator& evaluator) const;
  const SeriesTable& series_table() const { return series_table_; }
  const std::vector<Series>& series() const { return series_table_.series(); }

  int seat_count() const { return game_->seat_count(); }
  Index member_count(int seat) const { return game_->role(seat).member_count(); }
  MemberRange GetAllMembers(int seat) const { return {seat, 0, member_count(seat)}; }
  // The number of columns in the seat's arrays: its members times the match's replicas.
  Index lane_count(int seat) const { return member_count(seat) * spec().replicas(); }
  int rounds() const { return spec().rounds(); }
  // May be less than rounds() with `stop.chance`. It must not be revealed to agents.
  int last_round() const { return last_round_; }
  bool HasActionErrors(int player) const {
    return spec().action_error() > 0 && game_->role(player).actions.finite();
  }
  // The spec's `stop.stable_for`, or 0.
  int stable_for() const { return spec().stop().stable_for(); }
  // In ascending order, ending with rounds().
  const std::vector<int>& recorded_rounds() const { return recorded_rounds_; }
  bool records(int round) const { return std::ranges::binary_search(recorded_rounds_, round); }
  bool traces(v1::Traced quantity) const { return std::ranges::contains(spec().trace(), quantity); }
  // Whether agents must report their strategies in every round, in some round, or in `round`.
  bool always_reports() const { return always_reports_; }
  bool ever_reports() const { return ever_reports_; }
  bool reports(int round) const { return always_reports_ || (ever_reports() && records(round)); }
  // Whether a mechanism must supply Outcome::vector.
  bool requests_vectors() const;
  ReplicaRange replicas() const { return {0, spec().replicas()}; }

  const SeatPlan& seat(int player) const { return seats_[player]; }
  // The seats that are not hosted, in order.
  const std::vector<int>& remote_seats() const { return remote_seats_; }
  bool has_human_seats() const { return std::ranges::any_of(seats_, &SeatPlan::human); }
  // Whether a server needs another process to play the match, and whether it then keeps a journal.
  bool networked() const { return !remote_seats_.empty() || has_mechanism(); }
  bool journalled() const { return networked() && (!spec().has_journal() || spec().journal()); }

  // Random keys. A player receives its seat_key, but never its noise_key. A group's are those of
  // its first member.
  std::uint64_t seat_key(int seat) const { return keys_[seat]->seat.first(); }
  std::uint64_t noise_key(int seat) const { return keys_[seat]->noise.first(); }
  std::uint64_t game_key() const { return game_key_; }
  RandomKeys GetNoiseKeys(const MemberRange& members) const {
    return keys_[members.seat]->noise.GetKeys(members);
  }

  // Returns the seat as one of its players sees it in one replica.
  Seat DescribeSeat(int seat) const;
  // Return the seat with a lane for each of `replicas` of all its members, or of some.
  Seat MakeSeat(int seat, ReplicaRange replicas) const {
    return MakeSeat(GetAllMembers(seat), replicas);
  }
  Seat MakeSeat(const MemberRange& members, ReplicaRange replicas) const;
  ReplicaBlock MakeBlock(ReplicaRange replicas, ThreadPool* thread_pool = nullptr) const;
  // These two take the result of MakeSeat, whose members start at `first_member`. The learner has
  // its `start` and `frozen` applied.
  LocalLearner NewLearner(const Seat& seat, Index first_member = 0) const;
  FeedbackChannel NewFeedbackChannel(const Seat& seat, Index first_member = 0) const;
  // Returns how many rounds the player's learner played before this match.
  int GetEarlierRoundCount(int player) const {
    return initial_states_[player] ? initial_states_[player]->rounds() : 0;
  }
  // Whether any learner played rounds before this match.
  bool continues_match() const {
    return std::ranges::any_of(initial_states_,
                               [](const auto& start) { return start && start->rounds() > 0; });
  }

  // Returns the memory of learners and metrics for one replica, beyond a few numbers per action.
  double GetStateBytesPerReplica() const {
    return learner_bytes_ + metrics_->GetExtraBytesPerReplica();
  }
  double EstimateMemoryBytes() const {
    return table_bytes_ + bytes_per_replica_ * spec().replicas();
  }

 private:
  struct Keys {
    PlayerKeys seat, noise;
  };

  Plan() = default;
  absl::Status Resolve(const SeatOverrides& overrides);
  void DeriveKeys();
  absl::Status ResolveSeat(SeatPlan& seat_plan, const Seat& seat);
  absl::Status ResolveMetrics();
  // Adds to the match's memory estimate. Fails if that then exceeds the available memory.
  absl::Status ReserveMemory(double bytes_per_replica);

  // Plans that differ only in their seeds share these three.
  std::shared_ptr<SpecFile> source_;
  std::shared_ptr<const Game> game_;
  std::shared_ptr<const MetricSet> metrics_;
  LearnerFactory learners_;
  FormatOptions format_;
  std::uint64_t seed_ = 0;
  std::uint64_t game_key_ = 0;
  int last_round_ = 0;
  bool always_reports_ = false;
  bool ever_reports_ = false;
  bool all_have_policies_ = true;
  bool has_basins_ = false;
  bool reveals_actions_ = false;
  std::vector<std::shared_ptr<const InitialState>> initial_states_;  // Null without `start`.
  bool needs_vectors_ = false;  // For feedback, or a metric other than regret.
  std::vector<SeatPlan> seats_;
  std::vector<int> remote_seats_;
  std::vector<std::shared_ptr<const Keys>> keys_;  // Empty until the seats are resolved.
  SeriesTable series_table_;
  std::vector<int> recorded_rounds_;
  SharedVector<ActionSet> action_sets_;  // Those that `reveal_actions` shows.
  double table_bytes_ = 0;
  double bytes_per_replica_ = 0;
  double learner_bytes_ = 0;
};

using PlanPtr = std::shared_ptr<const Plan>;

}  // namespace hannan
