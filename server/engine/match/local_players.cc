#include "server/engine/match/local_players.h"

namespace hannan {

LocalPlayers::LocalPlayers(const Plan& plan, ReplicaRange replicas, LocalSeats local_seats,
                           Round& round, ThreadPool* thread_pool)
    : thread_pool_(thread_pool) {
  const bool is_batched = local_seats == LocalSeats::kAllBatched;
  while (std::ssize(views_) < plan.seat_count()) {
    const auto first = static_cast<int>(views_.size());
    if (is_batched && AddShards(plan, first, replicas)) continue;
    const int count = is_batched ? SeatBatch::CountSeats(plan, first, replicas.count) : 1;
    if (count > 1) {
      batches_.push_back(std::make_unique<SeatBatch>(plan, first, count, replicas, round));
      for (int member = 0; member < count; ++member) {
        views_.push_back(batches_.back()->GetView(member));
      }
      continue;
    }
    const Seat seat = plan.MakeSeat(first, replicas);
    const bool is_local = local_seats != LocalSeats::kHosted || plan.seat(first).hosted();
    LocalLearner learner = is_local ? plan.NewLearner(seat) : LocalLearner();
    singles_.push_back(
        {first, &plan.game().role(first), plan.NewFeedbackChannel(seat), std::move(learner.actor)});
    views_.push_back(std::move(learner.view));
  }
}

bool LocalPlayers::AddShards(const Plan& plan, int seat, ReplicaRange replicas) {
  const std::vector<MemberRange> ranges = SplitMembers(plan.game(), seat, replicas.count);
  if (ranges.size() == 1 || !GroupShard::CanShard(plan, seat)) return false;
  shards_.resize(shards_.size() + ranges.size());
  const auto added = std::span(shards_).last(ranges.size());
  RunTasks(thread_pool_, std::ssize(ranges),
           [&](Index i) { added[i] = std::make_unique<GroupShard>(plan, ranges[i], replicas); });
  views_.push_back(GroupShard::MergeViews(added));
  return true;
}

void LocalPlayers::ActInShards(int round, bool report, std::vector<Actions>& actions) {
  for (Index i = 0; report && i < std::ssize(shards_); ++i) {
    actions[shards_[i]->seat()].AllocateReport(shards_[i]->action_set());
  }
  RunTasks(thread_pool_, std::ssize(shards_),
           [&](Index i) { shards_[i]->Act(round, report, actions[shards_[i]->seat()]); });
}

void LocalPlayers::ObserveInShards(const Round& round) {
  RunTasks(thread_pool_, std::ssize(shards_), [&](Index i) { shards_[i]->Observe(round); });
}

}  // namespace hannan
