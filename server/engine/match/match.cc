#include "server/engine/match/match.h"

#include <algorithm>

namespace hannan {
namespace {

// Returns the replicas per block. A block is small enough for the players' arrays and states to
// stay in cache, large enough to amortize the kernel calls, and a multiple of the SIMD width. Each
// thread gets the same number of blocks.
Index ChooseBlockSize(const Plan& plan, int threads) {
  constexpr Index kLanes = 8;
  const auto divide_up = [](Index a, Index b) { return (a + b - 1) / b; };
  Index max_action_size = 0;
  Index max_cell_count = 0;  // Of one seat in one replica.
  for (int i = 0; i < plan.seat_count(); ++i) {
    max_action_size = std::max(max_action_size, plan.game().role(i).actions.size);
    max_cell_count =
        std::max(max_cell_count, plan.game().role(i).actions.size * plan.member_count(i));
  }
  // A group of this size fills the SIMD lanes by itself.
  const Game& game = plan.game();
  if (game.capabilities().prefers_single_replicas &&
      game.player_count() >= 128 * game.seat_count()) {
    return 1;
  }
  // Seats with scalar actions share a learner, so all their arrays count; otherwise one seat's do.
  const Index array_limit = max_action_size == 1
                                ? std::max<Index>(768 / game.player_count(), 2 * kLanes)
                                : 2560 / max_cell_count;
  // A round touches little of a large state, and the cache misses of many replicas overlap.
  const Index state_limit =
      std::max(static_cast<Index>(6e5 / (plan.GetStateBytesPerReplica() + 1)), 8 * kLanes);
  const Index ideal_size = std::clamp<Index>(std::min(array_limit, state_limit), kLanes, 512);
  const Index replicas = plan.replicas().count;
  const Index blocks = threads * divide_up(replicas, ideal_size * threads);
  return kLanes * divide_up(divide_up(replicas, blocks), kLanes);
}

}  // namespace

absl::Status CheckSimulable(const Plan& plan) {
  const auto make_error = [&](const std::string& field) {
    return plan.source().origins.AnnotateError(PrependField(
        field, Invalid("only built-in games and learners play in one process; use `hannan run`")));
  };
  if (plan.has_mechanism()) return make_error("game.mechanism");
  for (int i = 0; i < plan.seat_count(); ++i) {
    const SeatPlan& seat = plan.seat(i);
    if (seat.human) return make_error(seat.path + ".human");
    if (!seat.built_in()) {
      return make_error(seat.path + (seat.command.empty() ? ".external" : ".command"));
    }
  }
  return absl::OkStatus();
}

Match::Match(const Plan& plan, const Options& options, const Sinks& sinks)
    : recording_(plan, options, sinks), thread_pool_(std::max(options.threads, 1)) {
  const Index replicas = plan.replicas().count;
  const Index size = options.threads == 0 ? replicas : ChooseBlockSize(plan, options.threads);
  drivers_.resize((replicas + size - 1) / size);
  using enum LocalSeats;
  const LocalSeats seats = options.threads > 0 ? kAllBatched : options.simulated ? kAll : kHosted;
  // A smaller block takes less time than waking the threads in each step of a round.
  constexpr Index kMinSharedLanes = 16'384;
  if (plan.game().has_groups() && std::ssize(drivers_) < options.threads &&
      plan.game().player_count() * std::min(size, replicas) >= kMinSharedLanes) {
    block_threads_ = nullptr;
  }
  RunTasks(block_threads_, std::ssize(drivers_), [&](Index b) {
    const ReplicaRange block{b * size, std::min(size, replicas - b * size)};
    drivers_[b] =
        std::make_unique<RoundDriver>(plan, block, seats, block_threads_ ? nullptr : &thread_pool_);
  });
  AddObserver(recording_);
  if (!plan.spec().trace().empty()) AddObserver(recording_.trace());
  start_ = std::chrono::steady_clock::now();
}

void Match::AddObserver(MatchObserver& observer) {
  observers_.push_back(&observer);
  for (const auto& driver : drivers_) driver->AddObserver(observer);
}

absl::StatusOr<std::unique_ptr<Match>> Match::Start(const Plan& plan, const Options& options,
                                                    const Sinks& sinks) {
  std::unique_ptr<Match> match(new Match(plan, options, sinks));
  HANNAN_RETURN_IF_ERROR(match->recording_.Begin());
  return match;
}

absl::Status Match::Advance() {
  const int round = driver().rounds_played() + 1;
  HANNAN_RETURN_IF_ERROR(recording_.trace().Reserve(round));
  HANNAN_RETURN_IF_ERROR(driver().Advance());
  const bool is_recorded =
      driver().rounds_played() == round && round == recording_.next_recorded_round();
  return is_recorded ? recording_.Record(round, thread_pool_) : absl::OkStatus();
}

absl::Status Match::RecordIncident(const v1::Incident& incident) {
  absl::Status status;
  for (MatchObserver* observer : observers_) {
    status.Update(observer->OnIncident(incident, driver()));
  }
  return status;
}

absl::Status Match::RecordTranscriptEntry(const v1::TranscriptEntry& entry) {
  absl::Status status;
  for (MatchObserver* observer : observers_) status.Update(observer->OnTranscriptEntry(entry));
  return status;
}

absl::Status Match::RunToEnd(const ProgressCallback& progress) {
  while (!finished()) {
    // The drivers synchronize at each recorded round, and about five times a second.
    const int recorded_round = recording_.next_recorded_round();
    const auto target_round = static_cast<int>(std::min<double>(
        recorded_round, rounds_played() + 1 + 0.2 * rounds_played() / (elapsed_seconds() + 1e-6)));
    HANNAN_RETURN_IF_ERROR(recording_.trace().Reserve(target_round));
    RunTasks(block_threads_, std::ssize(drivers_), [&](Index b) {
      RoundDriver& driver = *drivers_[b];
      // Advance can fail only on external input.
      while (driver.rounds_played() < target_round && !driver.finished()) {
        driver.Advance().IgnoreError();
      }
    });
    if (rounds_played() == recorded_round) {
      HANNAN_RETURN_IF_ERROR(recording_.Record(recorded_round, thread_pool_));
    }
    if (!finished()) HANNAN_RETURN_IF_ERROR(progress(target_round));
  }
  return absl::OkStatus();
}

absl::Status Match::Finish(const absl::Status& play_status, double play_seconds) {
  absl::Status status = play_status;
  for (MatchObserver* observer : observers_) status.Update(observer->Flush());
  return recording_.Finish(drivers_, status, play_seconds);
}

absl::StatusOr<MatchResult> Simulate(const Plan& plan, int threads,
                                     const ProgressCallback& progress, const Sinks& sinks) {
  HANNAN_RETURN_IF_ERROR(CheckSimulable(plan));
  HANNAN_ASSIGN_OR_RETURN(
      const auto match,
      Match::Start(plan, {{.simulated = true, .theorems = !sinks.empty()}, threads}, sinks));
  const absl::Status play_status = match->RunToEnd(progress);
  const absl::Status final_status = match->Finish(play_status, match->elapsed_seconds());
  return MatchResult{match->recording().summary(), final_status};
}

}  // namespace hannan
