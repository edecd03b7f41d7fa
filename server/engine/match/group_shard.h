#pragma once

#include "server/engine/plan/plan.h"

namespace hannan {

// The learner and the feedback channel of some of a group's members. A large group has many shards,
// so that each one's arrays fit in the cache, and threads can share them. The shards of one group
// may be called concurrently.
class GroupShard {
 public:
  // Whether the seat's learner needs nothing from a round that shards do not pass on.
  static bool CanShard(const Plan& plan, int seat);
  // Returns a view of the state of all `shards`, which must cover one seat in order and outlive it.
  static LearnerView MergeViews(std::span<const std::unique_ptr<GroupShard>> shards);

  // `plan` must outlive the shard.
  GroupShard(const Plan& plan, const MemberRange& members, ReplicaRange replicas)
      : GroupShard(plan, plan.MakeSeat(members, replicas), members.first) {}

  int seat() const { return seat_; }
  const ActionSet& action_set() const { return set_; }
  // Writes the members' lanes of `group_actions`, whose report must be allocated if `report` is
  // true.
  void Act(int round, bool report, Actions& group_actions);
  void Observe(const Round& round);

 private:
  GroupShard(const Plan& plan, const Seat& seat, Index first_member);

  int seat_;
  Index first_lane_;
  const ActionSet& set_;
  LocalLearner learner_;
  FeedbackChannel channel_;
  Actions actions_;  // As intended.
  // The members' lanes of the round's arrays. A batch of one row is a view, and any other is a
  // copy.
  Batch exact_feedback_;
  std::vector<Actions> profile_;
};

}  // namespace hannan
