#include "server/service/http_play/http_seat_connection.h"

#include <algorithm>
#include <limits>

#include "common/status.h"
#include "common/wire.h"

namespace hannan {
namespace {

// Unacknowledged bytes that count as one message of SeatLink::backlog. A catch-up pauses at one.
constexpr std::size_t kBacklogUnitBytes = 4 << 20;

}  // namespace

v1::ServerMessage HttpSeatConnection::AdaptForPerson(v1::ServerMessage message) const {
  // With the key, an agent could take over the seat.
  if (message.has_seat()) message.mutable_seat()->clear_key();
  if (message.has_recap() && person_->missed_rounds.contains(message.recap().feedback().round())) {
    v1::Feedback& feedback = *message.mutable_recap()->mutable_feedback();
    if (!feedback.has_substitute()) *feedback.mutable_substitute() = message.recap().action();
    feedback.set_slipped(false);
  }
  return message;
}

void HttpSeatConnection::Send(const v1::ServerMessage& message) {
  std::optional<v1::SeatDetails> details;
  if (person_ && (message.has_seat() || message.has_end())) details = person_->get_details(message);
  const std::scoped_lock lock(mutex_);
  std::string text = person_
                         ? encoder_.Encode(AdaptForPerson(message), details ? &*details : nullptr)
                         : encoder_.Encode(message);
  if (message.has_end()) end_ = message.end();
  if (!text.empty()) {
    byte_count_ += text.size();
    entries_.emplace_back(end_ ? std::numeric_limits<int>::max() : encoder_.next_round() - 1,
                          std::move(text));
  }
  changed_.notify_all();
}

int HttpSeatConnection::backlog() const {
  const std::scoped_lock lock(mutex_);
  return person_ ? 0 : static_cast<int>(byte_count_ / kBacklogUnitBytes);
}

void HttpSeatConnection::Close(const absl::Status& /*status*/) {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
}

bool HttpSeatConnection::NeedsRejoin(const JsonAnswer& request) const {
  const std::scoped_lock lock(mutex_);
  if (is_closed_ && !end_) return true;
  if (person_) return false;
  if (is_end_delivered_ && !request.round && !request.unsupported) return true;
  return request.observed && GetFirstRound(request) < acknowledged_round_;
}

absl::Status HttpSeatConnection::ValidateAction(const v1::Action& action) const {
  HANNAN_ASSIGN_OR_RETURN(const ActionSet action_set, FromWire(encoder_.seat().actions()));
  Actions actions(action_set, encoder_.seat().replicas());
  return FromWire(action, action_set, actions);
}

absl::Status HttpSeatConnection::Submit(const JsonAnswer& request) {
  if (!request.round) return absl::OkStatus();
  const int round = *request.round;
  std::unique_lock lock(mutex_);
  if (round > delivered_act_round_) {
    if (has_stale_action_ && acknowledged_round_ == 0) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat("no `act` was sent for round ", round, "; send {} to get the current round"));
  }
  v1::AgentMessage message;
  v1::Action& action = *message.mutable_action();
  HANNAN_RETURN_IF_ERROR(DecodeJsonAction(request, encoder_.seat(), round, action));
  if (round == encoder_.action().round() &&
      action.SerializeAsString() != encoder_.action().SerializeAsString()) {
    return absl::FailedPreconditionError(
        absl::StrCat("round ", round, " already has a different action; send {} to continue"));
  }
  const bool is_due = encoder_.is_action_due() && round == encoder_.next_round();
  if (is_due) {
    HANNAN_RETURN_IF_ERROR(ValidateAction(action));
    encoder_.SetAction(action);
  }
  acknowledged_round_ = std::max(acknowledged_round_, round);
  for (; !person_ && !entries_.empty() && entries_.front().round < round; entries_.pop_front()) {
    byte_count_ -= entries_.front().text.size();
  }
  const bool is_catching_up = encoder_.is_catching_up();
  lock.unlock();
  if (is_due) PostToSession(std::move(message));
  if (is_catching_up) PostToSession(std::nullopt);
  return absl::OkStatus();
}

void HttpSeatConnection::Leave(const std::string& reason, bool is_unsupported) {
  v1::AgentMessage message;
  message.mutable_leave()->set_reason(reason);
  message.mutable_leave()->set_unsupported(is_unsupported);
  if (const std::scoped_lock lock(mutex_); encoder_.is_action_due()) {
    encoder_.SetAction({});  // So that Poll waits for the End.
  }
  PostToSession(std::move(message));
}

// Without a message, it tells the session that the backlog is empty, if it is.
void HttpSeatConnection::PostToSession(std::optional<v1::AgentMessage> message) {
  executor_.Post([this, self = shared_from_this(), message = std::move(message)] {
    std::unique_lock lock(mutex_);
    const bool is_late =
        message && message->has_action() && message->action().round() < encoder_.next_round();
    if (is_closed_ || is_late) return;
    lock.unlock();
    if (message) return admission_.listener->OnMessage(admission_.seat, *message);
    if (backlog() == 0) admission_.listener->OnDrained(admission_.seat);
  });
}

int HttpSeatConnection::GetFirstRound(const JsonAnswer& request) const {
  if (!request.observed) return acknowledged_round_;
  // A client that has observed more rounds than the server has must start again.
  const int observed_round = *request.observed;
  return observed_round == 0 || observed_round >= encoder_.next_round() ? 0 : observed_round + 1;
}

// A long catch-up is cut by an `act` for a past round, whose answer only acknowledges the messages.
bool HttpSeatConnection::CanSendAct() const {
  return encoder_.is_action_due() ||
         (encoder_.is_catching_up() && !person_ && byte_count_ >= kBacklogUnitBytes &&
          encoder_.next_round() <= encoder_.seat().rounds());
}

absl::StatusOr<std::string> HttpSeatConnection::Poll(const JsonAnswer& request,
                                                     std::chrono::seconds timeout) {
  std::unique_lock lock(mutex_);
  const auto find_first_entry = [&] {
    return std::ranges::lower_bound(entries_, GetFirstRound(request), {}, &Entry::round);
  };
  // A client that names the last round that it observed needs no `act` to acknowledge messages.
  const auto is_ready = [&] {
    return end_ || CanSendAct() ||
           (request.observed && !encoder_.is_catching_up() && find_first_entry() != entries_.end());
  };
  changed_.wait_for(lock, timeout, [&] { return is_stopped_ || is_ready(); });
  last_poll_time_ = std::chrono::steady_clock::now();
  if (!is_ready()) {
    if (is_stopped_) return absl::UnavailableError("the server is shutting down");
    return "[]";
  }
  std::string array = "[";
  for (auto entry = find_first_entry(); entry != entries_.end(); ++entry) {
    array.append(entry->text) += ',';
  }
  if (CanSendAct()) {
    array.append(encoder_.EncodeAct()) += ',';
    delivered_act_round_ = encoder_.next_round();
  }
  array.back() = ']';
  if (end_ && !std::exchange(is_end_delivered_, true)) changed_.notify_all();
  return array;
}

void HttpSeatConnection::Stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
}

void HttpSeatConnection::WaitForEndDelivery(TimePoint deadline) const {
  std::unique_lock lock(mutex_);
  if (!end_ || deadline > last_poll_time_ + std::chrono::seconds(15)) return;
  changed_.wait_until(lock, deadline, [this] { return is_end_delivered_; });
}

bool HttpSeatConnection::has_final_end() const {
  const std::scoped_lock lock(mutex_);
  return end_ && !end_->more();
}

bool HttpSeatConnection::IsAbandoned() const {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && std::chrono::steady_clock::now() > last_poll_time_ + std::chrono::minutes(5);
}

}  // namespace hannan
