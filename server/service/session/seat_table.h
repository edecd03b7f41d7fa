#pragma once

#include <optional>
#include <vector>

#include "server/engine/base/enums.h"
#include "server/engine/plan/plan.h"
#include "server/service/session/seat_link.h"

namespace hannan {

// The state of a seat's action for the open round.
enum class ActionState : std::uint8_t { kPending, kReceived, kMissed };

struct SeatConnection {
  bool is_action_pending() const {
    return action_state == ActionState::kPending && state != SeatState::kHosted &&
           state != SeatState::kForfeited;
  }

  SeatState state = SeatState::kVacant;
  ActionState action_state = ActionState::kPending;
  SeatLink* link = nullptr;
  // While catching up: whether the agent was sent its Seat, and the last round that it observed.
  bool seat_message_sent = false;
  std::optional<int> observed_round;
  bool reads_transcript = false;
  int last_action_round = 0;      // The round of the last action read from this link.
  int last_missed_round = 0;      // The last round in which the server substituted an action.
  double total_wait_seconds = 0;  // How long the match has waited for this seat.
};

// The connection of each seat of a match, with counts of those that are awaited or catching up.
class SeatTable {
 public:
  // `summary` identifies the seats that forfeited before a restart.
  SeatTable(const Plan& plan, const v1::Summary& summary)
      : connections_(plan.seat_count()), pending_action_count_(plan.seat_count()) {
    for (int i = 0; i < size(); ++i) {
      const bool has_forfeited = CountIncidents(summary.players(i), IncidentKind::kForfeited) > 0;
      if (has_forfeited) SetState(i, SeatState::kForfeited);
      if (plan.seat(i).hosted()) SetState(i, SeatState::kHosted);
    }
  }

  int size() const { return static_cast<int>(connections_.size()); }
  const SeatConnection& operator[](int seat) const { return connections_[seat]; }
  bool any_action_pending() const { return pending_action_count_ > 0; }
  bool any_catching_up() const { return catching_up_count_ > 0; }

  // Calls `mutate` on the seat's connection, and keeps the counts consistent.
  template <class Mutator>
  void Update(int seat, const Mutator& mutate) {
    AdjustCounts(connections_[seat], -1);
    mutate(connections_[seat]);
    AdjustCounts(connections_[seat], 1);
  }
  void SetState(int seat, SeatState state) {
    Update(seat, [state](SeatConnection& connection) { connection.state = state; });
  }
  void SetActionState(int seat, ActionState action_state) {
    Update(seat, [&](SeatConnection& connection) { connection.action_state = action_state; });
  }

  // Sends End and closes the link, if the seat has one.
  void EndStream(int seat, v1::End::Outcome outcome, const std::string& reason, int rounds_played) {
    SendEnd(outcome, reason, rounds_played, connections_[seat].link);
  }

 private:
  void AdjustCounts(const SeatConnection& connection, int delta) {
    pending_action_count_ += connection.is_action_pending() ? delta : 0;
    catching_up_count_ += connection.state == SeatState::kCatchingUp ? delta : 0;
  }

  std::vector<SeatConnection> connections_;
  int pending_action_count_;
  int catching_up_count_ = 0;
};

}  // namespace hannan
