#pragma once

#include <functional>
#include <optional>

#include "server/service/matches/match_manager.h"

namespace hannan {

// Proxies the stream of one lane of an entrant to its successive matches. It holds the lane's Join
// until a seat is assigned.
class EntrantConnection final : public SeatLink, public SeatListener {
 public:
  // `amend_end` is called on each End before it is sent, to set End.more for example. The lanes of
  // an entrant share `transcript_bytes`, which must outlive them.
  EntrantConnection(std::string name, MatchManager& match_manager,
                    std::function<void(v1::End&)> amend_end, std::size_t& transcript_bytes)
      : name_(std::move(name)),
        match_manager_(match_manager),
        amend_end_(std::move(amend_end)),
        transcript_bytes_(transcript_bytes) {}

  // Makes `link` the lane's stream, and ends any earlier one with OUTCOME_REJECTED.
  Admission AttachStream(const v1::Join& join, SeatLink& link);
  // Routes every stream of this lane to the seat of `seat_token`, until ReleaseSeat.
  void AssignSeat(const std::string& match_name, const std::string& seat_token);
  void ReleaseSeat() { seat_token_.clear(); }
  // Ends the stream if it has no seat. Otherwise does nothing.
  void EndIfWaiting(v1::End::Outcome outcome, const std::string& reason);

  bool connected() const { return link_ != nullptr; }
  bool waiting() const { return connected() && !admission_; }

  void Send(const v1::ServerMessage& message) override;
  int backlog() const override { return link_->backlog(); }
  void Close(const absl::Status& status) override;

  void OnMessage(int /*seat*/, const v1::AgentMessage& message) override;
  void OnDrained(int /*seat*/) override;
  void OnDisconnect(int /*seat*/) override;

 private:
  void TryJoinMatch();

  std::string name_;
  MatchManager& match_manager_;
  std::function<void(v1::End&)> amend_end_;
  std::size_t& transcript_bytes_;
  SeatLink* link_ = nullptr;
  v1::Join join_;
  std::string match_name_, seat_token_;
  std::optional<Admission> admission_;  // Set while the stream has a seat.
};

}  // namespace hannan
