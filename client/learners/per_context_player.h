#pragma once

#include "client/learners/rule.h"

namespace hannan {

// Wraps a learner that ignores contexts, and keeps a copy of its state for each level of a finite
// context. The learner's schedules use the match's round number, not a count per level.
class PerContextPlayer final : public PlayerWrapper {
 public:
  PerContextPlayer(std::unique_ptr<Player> learner, const Seat& seat)
      : learner_(std::move(learner)),
        learner_state_(StateOf(*learner_)),
        bank_(learner_state_, seat.context.count(), seat.replicas.count),
        level_count_(static_cast<std::int32_t>(seat.context.count())),
        level_history_(seat, 1),
        levels_(1, seat.replicas.count) {}

  void See(const Context& context) override { bank_.Switch(levels_ = context.indices); }
  void Act(int round, Actions& actions) override { learner_->Act(round, actions); }
  bool Report(Batch& out) const override { return learner_->Report(out); }

  void Observe(const Actions& played, const Feedback& feedback) override {
    bank_.Switch(level_history_.Recall(feedback, levels_));
    learner_->Observe(played, feedback);
  }

  // Each of the learner's saved arrays gains a leading axis of levels.
  void Declare(State& state) override {
    state.OnSave(std::bind_front(&PerContextPlayer::SaveLevels, this));
    state.OnLoad(std::bind_front(&PerContextPlayer::LoadLevels, this));
  }

  LearnerCapabilities GetCapabilities() override {
    LearnerCapabilities capabilities = learner_->GetCapabilities();
    capabilities.handles_context = true;
    capabilities.extra_bytes_per_replica += bank_.GetBytesPerReplica();
    return capabilities;
  }

 private:
  void SaveLevels(const ReplicaIndices& replicas, SavedState& saved) {
    for (std::int32_t level = 0; level < level_count_; ++level) {
      bank_.Switch(IndexBatch(1, levels_.size(), level));
      const SavedState level_state = learner_state_.Save(replicas);
      for (std::size_t a = 0; a < level_state.size(); ++a) {
        if (level == 0) {
          StateArray& array = saved.emplace_back(level_state[a]);
          array.shape.insert(array.shape.begin(), level_count_);
          array.cells.resize(level_state[a].cells.size() * level_count_);
        }
        for (Index r = 0; r < std::ssize(replicas); ++r) {
          std::ranges::copy(level_state[a].replica_cells(r),
                            &saved[a].replica_cells(r)[level * level_state[a].width()]);
        }
      }
    }
  }

  void LoadLevels(const SavedState& loaded) {
    for (std::int32_t level = 0; level < level_count_; ++level) {
      SavedState level_state;
      for (const StateArray& array : loaded) {
        StateArray& slice = level_state.emplace_back(
            StateArray{array.name, {array.shape.begin() + 1, array.shape.end()}});
        for (Index r = 0; r < levels_.size(); ++r) {
          const auto cells = array.replica_cells(r).subspan(level * slice.width(), slice.width());
          slice.cells.insert(slice.cells.end(), cells.begin(), cells.end());
        }
      }
      bank_.Switch(IndexBatch(1, levels_.size(), level));
      learner_state_.Load(level_state);
    }
  }

  std::unique_ptr<Player> learner_;
  State learner_state_;
  StateBank bank_;
  std::int32_t level_count_;
  History<std::int32_t> level_history_;
  IndexBatch levels_;
};

}  // namespace hannan
