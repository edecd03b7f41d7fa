#pragma once

#include <functional>

#include "server/engine/base/enums.h"
#include "server/engine/match/round_driver.h"
#include "server/service/session/mechanism_recap.h"
#include "server/service/session/seat_link.h"

namespace hannan {

// The server's end of the stream to a mechanism, the external program that computes the payoffs.
class MechanismConnection final : public SeatListener {
 public:
  struct Callbacks {
    std::function<void()> on_payoffs;
    std::function<void()> on_recap_payoffs;
    // The mechanism disconnected, left or was rejected, so the match cannot continue.
    std::function<void(IncidentKind, const std::string& detail)> on_connection_lost;
  };

  MechanismConnection(const Plan& plan, int rounds_played, Callbacks callbacks)
      : plan_(plan), rounds_played_(rounds_played), callbacks_(std::move(callbacks)) {}

  bool connected() const { return link_ != nullptr; }
  // Sends Setup. The queries of `recap`, unless it is null, will precede the first new one.
  void Connect(SeatLink& link, bool needs_first_contexts, std::unique_ptr<MechanismRecap> recap);

  // Sends the query for what the driver awaits. The answer goes into its mechanism_outputs().
  void RequestPayoffs(RoundDriver& driver);
  // Ignores all later messages from the mechanism.
  void StopListening() { is_listening_ = false; }
  void EndStream(v1::End::Outcome outcome, const std::string& reason) {
    SendEnd(outcome, reason, rounds_played_, link_);
  }

  void OnMessage(int /*seat*/, const v1::AgentMessage& message) override;
  void OnDisconnect(int /*seat*/) override;

 private:
  void SendQuery();
  absl::Status AcceptPayoffs(const v1::AgentMessage& message);

  const Plan& plan_;
  int rounds_played_;
  Callbacks callbacks_;
  SeatLink* link_ = nullptr;
  RoundDriver* pending_driver_ = nullptr;
  std::unique_ptr<MechanismRecap> recap_;
  bool is_listening_ = true;
  v1::ServerMessage query_;
};

}  // namespace hannan
