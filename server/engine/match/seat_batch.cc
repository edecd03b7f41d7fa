#include "server/engine/match/seat_batch.h"

#include "common/loops.h"

namespace hannan {
namespace {

// Whether a seat needs nothing but its own feedback, and starts in the default state.
bool CanShareLearner(const Plan& plan, int player) {
  const SeatPlan& seat = plan.seat(player);
  return seat.player_count == 1 && !seat.feedback.reveal_actions() &&
         plan.game().role(player).context.empty() && !seat.start && !seat.frozen &&
         !plan.HasActionErrors(player) && plan.stable_for() == 0;
}

bool HaveSameSettings(const Plan& plan, int a, int b) {
  return plan.game().role(a).actions == plan.game().role(b).actions &&
         plan.seat(a).learner.SerializeAsString() == plan.seat(b).learner.SerializeAsString() &&
         plan.seat(a).feedback.SerializeAsString() == plan.seat(b).feedback.SerializeAsString();
}

Seat MakeSharedSeat(const Plan& plan, int first_seat, int seat_count, ReplicaRange replicas) {
  Seat seat = plan.MakeSeat(first_seat, {replicas.first, replicas.count * seat_count});
  for (int m = 1; m < seat_count; ++m) seat.more_keys.push_back(plan.seat_key(first_seat + m));
  return seat;
}

RandomKeys CollectNoiseKeys(const Plan& plan, int first_seat, int seat_count) {
  RandomKeys keys(plan.noise_key(first_seat));
  for (int m = 1; m < seat_count; ++m) keys.values.push_back(plan.noise_key(first_seat + m));
  return keys;
}

// Calls copy(the shared cell, the seat's cell) for each cell of one member's batch.
template <class SharedCells, class SeatCells, class Copy>
void ForEachMemberCell(SharedCells& shared, int member, SeatCells& seat, Copy copy) {
  auto* const lanes = shared.data() + member * seat.replicas();
  ForEachCell(seat,
              [=, stride = shared.replicas(), cells = seat.data(), replicas = seat.replicas()](
                  Index k, Index r) { copy(lanes[k * stride + r], cells[k * replicas + r]); });
}

void CopyToMember(const Batch& shared, int member, Batch& seat) {
  ForEachMemberCell(shared, member, seat, [](double from, double& to) { to = from; });
}

}  // namespace

int SeatBatch::CountSeats(const Plan& plan, int first_seat, Index replica_count) {
  // Batches of one row are shared in place. Others are copied, which pays only if they are tiny.
  const Seat seat = plan.DescribeSeat(first_seat);
  const Index max_cells = seat.actions.finite() && seat.feedback_rows() == 1 ? 256 : 16;
  const bool is_faster = seat.actions.size == 1 || seat.actions.size * replica_count <= max_cells;
  if (!is_faster || !CanShareLearner(plan, first_seat)) return 1;
  int end = first_seat + 1;
  while (end < plan.seat_count() && CanShareLearner(plan, end) &&
         HaveSameSettings(plan, first_seat, end)) {
    ++end;
  }
  return end - first_seat;
}

SeatBatch::SeatBatch(const Plan& plan, int first_seat, int seat_count, ReplicaRange replicas,
                     Round& round)
    : SeatBatch(plan, MakeSharedSeat(plan, first_seat, seat_count, replicas), round) {}

SeatBatch::SeatBatch(const Plan& plan, const Seat& seat, Round& round)
    : round_(round),
      first_seat_(seat.player),
      seat_count_(1 + static_cast<int>(seat.more_keys.size())),
      replica_count_(round.replica_count()),
      set_(plan.game().role(first_seat_).actions),
      learner_(plan.NewLearner(seat)),
      channel_(FeedbackChannel::Create(plan.seat(first_seat_).feedback, seat,
                                       CollectNoiseKeys(plan, first_seat_, seat_count_))
                   .value()),
      actions_(set_, seat.replicas.count),
      exact_feedback_(seat.feedback_rows(), seat.replicas.count) {
  for (int m = 0; m < seat_count_; ++m) {
    const auto share = [first_lane = m * replica_count_](auto& shared, auto& member) {
      if (member.rows() == 1) member.UseExternalStorage(shared.data() + first_lane);
    };
    share(actions_.indices, round.actions[first_seat_ + m].indices);
    share(actions_.points, round.actions[first_seat_ + m].points);
    share(exact_feedback_, round.outcomes[first_seat_ + m].*channel_.GetOutcomeField());
  }
}

void SeatBatch::Act(bool report) {
  const bool had_reported = actions_.reported;
  ActAndReport(*learner_.actor, set_, round_.number + 1, report, actions_);
  if (actions_.points.rows() <= 1 && !actions_.reported && !had_reported) return;
  for (int m = 0; m < seat_count_; ++m) {
    Actions& member = round_.actions[first_seat_ + m];
    if (member.points.rows() > 1) CopyToMember(actions_.points, m, member.points);
    member.reported = actions_.reported;
    if (!member.reported) continue;
    member.AllocateReport(set_);
    CopyToMember(actions_.report, m, member.report);
  }
}

void SeatBatch::Observe() {
  for (int m = 0; exact_feedback_.rows() > 1 && m < seat_count_; ++m) {
    ForEachMemberCell(exact_feedback_, m, round_.outcomes[first_seat_ + m].vector,
                      [](double& to, double from) { to = from; });
  }
  learner_.actor->Observe(actions_, channel_.Deliver(round_.number, exact_feedback_));
}

}  // namespace hannan
