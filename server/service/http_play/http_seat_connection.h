#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "common/json/decoder.h"
#include "common/json/encoder.h"
#include "hannan/v1/control.pb.h"
#include "server/service/loop/executor.h"
#include "server/service/session/seat_link.h"

namespace hannan {

// What the connection of a person has beyond an agent's.
struct PersonOptions {
  // The past rounds in which the referee acted for the seat, which a Recap does not report.
  std::set<int> missed_rounds;
  // Returns the "details" of a Seat or End message. It runs on the event loop.
  std::function<v1::SeatDetails(const v1::ServerMessage&)> get_details;
};

// Stands in for the stream of a client that plays through HTTP requests. The session sees an agent
// that stays connected between the requests.
//
// A message is kept until an action for a later round acknowledges it, so a repeated request gets
// the same messages. A person's messages are all kept, for a page that reloads.
class HttpSeatConnection final : public SeatLink,
                                 public std::enable_shared_from_this<HttpSeatConnection> {
 public:
  // `has_stale_action` means that the joining request answered an `act` of an earlier connection.
  HttpSeatConnection(Executor& executor, std::optional<PersonOptions> person, bool has_stale_action)
      : executor_(executor), person_(std::move(person)), has_stale_action_(has_stale_action) {}

  // Call these only on the event loop.
  void SetAdmission(const Admission& admission) { admission_ = admission; }
  void Send(const v1::ServerMessage& message) override;
  int backlog() const override;
  void Close(const absl::Status& status) override;

  // The remaining methods are thread-safe.

  // Whether only a new Join can serve `request`.
  bool NeedsRejoin(const JsonAnswer& request) const;
  // Passes any action of `request` to the session, unless its round has been answered or played.
  absl::Status Submit(const JsonAnswer& request);
  // Gives up the seat.
  void Leave(const std::string& reason, bool is_unsupported);
  // Returns the JSON array of the messages that follow `request`, up to the next `act` or `end`.
  // It is empty if neither comes within `timeout`. Returns UnavailableError after Stop instead.
  absl::StatusOr<std::string> Poll(const JsonAnswer& request, std::chrono::seconds timeout);
  // Wakes the calls of Poll, because no more messages can come.
  void Stop();
  // Blocks until `deadline`, if a client that polled recently has not fetched its `end` yet.
  void WaitForEndDelivery(TimePoint deadline) const;

  // Whether the session sent an End without `more`.
  bool has_final_end() const;
  // Whether the session has closed the connection and no client is polling it.
  bool IsAbandoned() const;
  bool is_person() const { return person_.has_value(); }

 private:
  struct Entry {
    int round;  // 0 for `start`, and the largest int for `end`.
    std::string text;
  };

  v1::ServerMessage AdaptForPerson(v1::ServerMessage message) const;
  void PostToSession(std::optional<v1::AgentMessage> message);
  // These require mutex_.
  absl::Status ValidateAction(const v1::Action& action) const;
  int GetFirstRound(const JsonAnswer& request) const;
  bool CanSendAct() const;

  Executor& executor_;
  const std::optional<PersonOptions> person_;
  const bool has_stale_action_;
  Admission admission_{};  // Event loop only.

  mutable std::mutex mutex_;  // Guards the members below.
  mutable std::condition_variable changed_;
  JsonEncoder encoder_;
  std::deque<Entry> entries_;
  std::size_t byte_count_ = 0;  // Of entries_.
  int acknowledged_round_ = 0;  // The client has received every entry of an earlier round.
  int delivered_act_round_ = 0;
  std::optional<v1::End> end_;
  bool is_end_delivered_ = false;
  bool is_closed_ = false;
  bool is_stopped_ = false;
  TimePoint last_poll_time_ = std::chrono::steady_clock::now();
};

}  // namespace hannan
