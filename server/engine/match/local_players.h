#pragma once

#include <memory>
#include <vector>

#include "server/engine/match/group_shard.h"
#include "server/engine/match/seat_batch.h"

namespace hannan {

// Which seats are played by built-in learners inside the driver.
enum class LocalSeats : std::uint8_t {
  kHosted,
  kAll,
  kAllBatched,  // In a SeatBatch or in GroupShards wherever that is faster.
};

// The players' side of a RoundDriver: the local learners, and every seat's feedback channel.
class LocalPlayers {
 public:
  // A SeatBatch keeps its actions and outcomes in `round`. It, `plan` and any `thread_pool` must
  // outlive this object.
  LocalPlayers(const Plan& plan, ReplicaRange replicas, LocalSeats local_seats, Round& round,
               ThreadPool* thread_pool);

  // Shows each local learner its context, and writes its entry of `actions`.
  void Act(int round, const std::vector<Context>& contexts, bool report,
           std::vector<Actions>& actions) {
    for (const auto& batch : batches_) batch->Act(report);
    if (!shards_.empty()) ActInShards(round, report, actions);
    for (const Single& single : singles_) {
      if (!single.actor) continue;
      if (!single.role->context.empty()) single.actor->See(contexts[single.seat]);
      ActAndReport(*single.actor, single.role->actions, round, report, actions[single.seat]);
    }
  }

  // Computes every seat's feedback, and passes it to the local learners.
  void DeliverFeedback(const Round& round) {
    for (const auto& batch : batches_) batch->Observe();
    if (!shards_.empty()) ObserveInShards(round);
    for (Single& single : singles_) {
      const Feedback& feedback = single.channel.Deliver(round);
      if (single.actor) single.actor->Observe(round.GetIntendedActions(single.seat), feedback);
    }
  }

  void PrepareNoise(int round) {
    for (Single& single : singles_) single.channel.Prepare(round);
  }

  // The last feedback delivered. Not available with kAllBatched.
  const Feedback& feedback(int seat) const { return singles_[seat].channel.delivered(); }
  // One for each seat.
  std::span<const LearnerView> views() const { return views_; }

 private:
  // A seat that has one learner to itself.
  struct Single {
    int seat;
    const Role* role;
    FeedbackChannel channel;
    std::unique_ptr<Actor> actor;  // Null unless the seat is local.
  };

  // Returns false, and adds none, unless the seat is a group that is worth dividing.
  bool AddShards(const Plan& plan, int seat, ReplicaRange replicas);
  void ActInShards(int round, bool report, std::vector<Actions>& actions);
  void ObserveInShards(const Round& round);

  ThreadPool* thread_pool_;
  std::vector<std::unique_ptr<SeatBatch>> batches_;
  std::vector<std::unique_ptr<GroupShard>> shards_;
  std::vector<Single> singles_;
  std::vector<LearnerView> views_;
};

}  // namespace hannan
