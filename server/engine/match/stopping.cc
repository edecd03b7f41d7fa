#include "server/engine/match/stopping.h"

#include "common/loops.h"

namespace hannan {

Stopping::Stopping(const Plan& plan, const Metrics& metrics, Round& round)
    : plan_(plan),
      metrics_(metrics),
      previous_actions_(round.actions),
      ends_(round.replica_count()) {
  round.changed_at = IndexBatch(1, round.replica_count());
}

void Stopping::RecordChanges(Round& round) {
  std::int32_t* const changed = round.changed_at.data();
  const Index n = round.replica_count();
  // Rows of n cells cover each component of each member.
  const auto compare = [changed, n, now = round.number](const auto& actions, auto& last) {
    ForEachRow(actions.size() / n, n,
               [=, cells = actions.data(), last_cells = last.data()](Index k, Index r) {
                 changed[r] =
                     now == 1 || cells[k * n + r] != last_cells[k * n + r] ? now : changed[r];
                 last_cells[k * n + r] = cells[k * n + r];
               });
  };
  for (std::size_t i = 0; i < previous_actions_.size(); ++i) {
    const LearnerView& learner = round.learners[i];
    if (const IndexBatch* rounds = learner.policy_change_rounds) {
      ForEachRow(rounds->size() / n, n,
                 [changed, n, at = rounds->data(), offset = learner.earlier_round_count](Index m,
                                                                                         Index r) {
                   const std::int32_t change_round = at[m * n + r] - offset;
                   changed[r] = change_round > changed[r] ? change_round : changed[r];
                 });
    } else {
      compare(round.actions[i].indices, previous_actions_[i].indices);
      compare(round.actions[i].points, previous_actions_[i].points);
    }
  }
}

void Stopping::Update(Round& round) {
  RecordChanges(round);
  if (round.number < next_check_) return;
  next_check_ = Index{round.number} + plan_.stable_for();
  Batch values;
  for (const Index r : round.playing) {
    if (!round.HasConverged(plan_.stable_for(), r)) {
      next_check_ = std::min(next_check_, Index{round.changed_at[r]} + plan_.stable_for());
      continue;
    }
    if (values.size() == 0) {
      values = Batch(plan_.series_table().row_count(), round.replica_count());
      plan_.series_table().Read(metrics_, round, {0, round.replica_count()}, values);
    }
    ends_[r] = MakeEnd(round, r, values);
  }
  std::erase_if(round.playing, [this](Index r) { return ends_[r].round > 0; });
}

Stopping::End Stopping::MakeEnd(const Round& round, Index r, const Batch& values) const {
  End end{round.number};
  for (Index s = 0; s < values.rows(); ++s) end.values.push_back(values(s, r));
  for (int i = 0; i < plan_.seat_count(); ++i) {
    std::vector<double>& action = end.actions.emplace_back();
    ReplicaIndices lanes;
    for (Index m = 0; m < plan_.member_count(i); ++m) {
      lanes.push_back(m * round.replica_count() + r);
      for (Index k = 0; k < plan_.game().role(i).actions.size; ++k) {
        action.push_back(round.actions[i].Component(k, lanes.back()));
      }
    }
    end.states.push_back(round.learners[i].Save(std::move(lanes)));
  }
  return end;
}

}  // namespace hannan
