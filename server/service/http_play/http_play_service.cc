#include "server/service/http_play/http_play_service.h"

#include <future>
#include <limits>
#include <ranges>

#include "common/status.h"

namespace hannan {
namespace {

// Beyond this many connections, those of people are discarded too once they are abandoned.
constexpr std::size_t kMaxRetainedConnections = 5000;

absl::StatusOr<JsonAnswer> ParseRequestBody(const std::string& body) {
  absl::StatusOr<JsonAnswer> request = ParseJsonAnswer(body);
  if (absl::IsDataLoss(request.status())) {
    return Invalid("the body ", request.status().message(),
                   R"(; send {} or {"round": 1, "action": [...]})");
  }
  if (request.ok() && !request->unsupported &&
      request->round.has_value() != request->action.has_value()) {
    return Invalid("`round` and `action` must be sent together");
  }
  return request;
}

}  // namespace

absl::StatusOr<std::string> HttpPlayService::Play(const Client& client, const std::string* body) {
  Connection connection = FindConnection({client.token, client.join.lane()});
  const auto handle_error = [&](const absl::Status& status) {
    if (options_.leaves_on_error && connection) {
      connection->Leave(std::string(status.message()), /*is_unsupported=*/false);
    }
    return status;
  };
  const absl::StatusOr<JsonAnswer> request =
      body == nullptr ? absl::StatusOr<JsonAnswer>(JsonAnswer()) : ParseRequestBody(*body);
  if (!request.ok()) return handle_error(request.status());

  const std::chrono::seconds timeout = options_.long_poll_timeout;
  if (!connection || connection->NeedsRejoin(*request)) {
    const auto joined = Join(client, connection, body == nullptr || request->round.has_value());
    if (joined.ok()) return (*joined)->Poll({}, timeout);
    // The match has ended, so the client's last response may have been lost.
    return connection && connection->has_final_end() ? connection->Poll({}, timeout)
                                                     : joined.status();
  }
  if (request->unsupported) {
    connection->Leave(*request->unsupported, /*is_unsupported=*/true);
  } else if (const absl::Status status = connection->Submit(*request); !status.ok()) {
    return handle_error(status);
  }
  return connection->Poll(*request, timeout);
}

absl::StatusOr<HttpPlayService::Connection> HttpPlayService::Join(const Client& client,
                                                                  const Connection& previous,
                                                                  bool has_stale_action) {
  if (const std::scoped_lock lock(mutex_); is_stopped_) {
    return absl::UnavailableError("the server is shutting down");
  }
  std::optional<PersonOptions> person;
  if (client.make_person_options) person = client.make_person_options();
  v1::Join join = client.join;
  join.set_human(person.has_value());
  join.set_reads_context(true);
  join.set_observed(0);
  std::packaged_task<absl::StatusOr<Connection>()> admit(
      [this, key = Key(client.token, join.lane()), join, previous,
       connection = std::make_shared<HttpSeatConnection>(
           executor_, std::move(person), has_stale_action)]() -> absl::StatusOr<Connection> {
        if (Connection current = FindConnection(key); current && current != previous) {
          return current;
        }
        HANNAN_ASSIGN_OR_RETURN(const Admission admission, options_.admit(join, *connection));
        connection->SetAdmission(admission);
        AddConnection(key, connection);
        return connection;
      });
  auto result = admit.get_future();
  executor_.Post(std::move(admit));
  if (result.wait_for(std::chrono::seconds(2)) != std::future_status::ready) {
    return absl::UnavailableError("the server did not process the join request within 2 seconds");
  }
  return result.get();
}

void HttpPlayService::AddConnection(const Key& key, Connection connection) {
  const std::scoped_lock lock(mutex_);
  const bool is_full = connections_.size() >= kMaxRetainedConnections;
  std::erase_if(connections_, [is_full](const auto& entry) {
    return (is_full || !entry.second->is_person()) && entry.second->IsAbandoned();
  });
  connections_.insert_or_assign(key, std::move(connection));
}

HttpPlayService::Connection HttpPlayService::FindConnection(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(key);
  return found == connections_.end() ? nullptr : found->second;
}

bool HttpPlayService::HasConnection(const std::string& token) const {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.lower_bound({token, std::numeric_limits<int>::min()});
  return found != connections_.end() && found->first.first == token;
}

void HttpPlayService::Stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  for (const Connection& connection : std::views::values(connections_)) connection->Stop();
}

void HttpPlayService::WaitForEndDelivery() const {
  const TimePoint deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  std::unique_lock lock(mutex_);
  const auto connections = connections_;
  lock.unlock();
  for (const Connection& connection : std::views::values(connections)) {
    connection->WaitForEndDelivery(deadline);
  }
}

}  // namespace hannan
