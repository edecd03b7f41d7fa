#include "server/engine/match/group_shard.h"

namespace hannan {
namespace {

// Makes `part` show the lanes of `whole` from `first_lane` on. The caller must not write to a view.
template <class T>
void LoadLanes(const BasicBatch<T>& whole, Index first_lane, BasicBatch<T>& part) {
  if (part.rows() == 1) return part.UseExternalStorage(const_cast<T*>(&whole[first_lane]));
  for (Index k = 0; k < part.rows(); ++k) {
    std::copy_n(&whole(k, first_lane), part.replicas(), &part(k, 0));
  }
}

template <class T>
void StoreLanes(const BasicBatch<T>& part, Index first_lane, BasicBatch<T>& whole) {
  for (Index k = 0; k < part.rows(); ++k) std::ranges::copy(part.row(k), &whole(k, first_lane));
}

}  // namespace

bool GroupShard::CanShard(const Plan& plan, int seat) {
  return plan.game().role(seat).context.empty() && plan.stable_for() == 0;
}

LearnerView GroupShard::MergeViews(std::span<const std::unique_ptr<GroupShard>> shards) {
  std::vector<const GroupShard*> parts;
  for (const auto& shard : shards) parts.push_back(shard.get());
  const auto state = std::make_shared<State>();
  state->OnSave([parts](const ReplicaIndices& lanes, SavedState& saved) {
    auto next = lanes.begin();
    for (const GroupShard* part : parts) {
      ReplicaIndices part_lanes;
      for (; next != lanes.end() && *next < part->first_lane_ + part->exact_feedback_.replicas();
           ++next) {
        part_lanes.push_back(*next - part->first_lane_);
      }
      SavedState part_state = part->learner_.view.Save(std::move(part_lanes));
      for (std::size_t a = 0; a < saved.size(); ++a) {
        saved[a].cells.append_range(part_state[a].cells);
      }
      if (saved.empty()) saved = std::move(part_state);
    }
  });
  return {.state = state};
}

GroupShard::GroupShard(const Plan& plan, const Seat& seat, Index first_member)
    : seat_(seat.player),
      first_lane_(first_member * (seat.replicas.count / seat.group_size)),
      set_(plan.game().role(seat_).actions),
      learner_(plan.NewLearner(seat, first_member)),
      channel_(plan.NewFeedbackChannel(seat, first_member)),
      actions_(set_, seat.replicas.count),
      exact_feedback_(seat.feedback_rows(), seat.replicas.count) {
  for (const ActionSet& set : seat.revealed) profile_.emplace_back(set, seat.replicas.count);
}

void GroupShard::Act(int round, bool report, Actions& group_actions) {
  ActAndReport(*learner_.actor, set_, round, report, actions_);
  StoreLanes(actions_.indices, first_lane_, group_actions.indices);
  StoreLanes(actions_.points, first_lane_, group_actions.points);
  if (actions_.reported) StoreLanes(actions_.report, first_lane_, group_actions.report);
  if (first_lane_ == 0) group_actions.reported = actions_.reported;
}

void GroupShard::Observe(const Round& round) {
  // The shards of a thread share the buffers that they only pass feedback through, which then stay
  // in the cache.
  thread_local Batch buffers;
  if (buffers.replicas() < exact_feedback_.size()) buffers = Batch(2, exact_feedback_.size());
  exact_feedback_.UseExternalStorage(&buffers(0, 0));
  channel_.UseNoiseBuffer(&buffers(1, 0));
  LoadLanes(round.outcomes[seat_].*channel_.GetOutcomeField(), first_lane_, exact_feedback_);
  Feedback& feedback = channel_.Deliver(round.number, exact_feedback_);
  for (std::size_t i = 0; i < profile_.size(); ++i) {
    LoadLanes(round.match_profiles[seat_][i].indices, first_lane_, profile_[i].indices);
    feedback.profile = &profile_;
  }
  learner_.actor->Observe(actions_, feedback);
}

}  // namespace hannan
