#pragma once

#include <map>

#include "server/service/http_play/http_seat_connection.h"

namespace hannan {

// The seats that are played through POST /api/v1/play, without the HTTP itself. It joins through
// the same callback as a gRPC stream. Thread-safe, but must not be called on the event loop, which
// it waits for.
class HttpPlayService {
 public:
  struct Options {
    std::function<absl::StatusOr<Admission>(const v1::Join&, SeatLink&)> admit;
    // A client whose request is invalid leaves its seat, so that `hannan check` learns the reason.
    bool leaves_on_error = false;
    std::chrono::seconds long_poll_timeout{5};
  };
  // The sender of a request.
  struct Client {
    std::string token;  // Identifies the client's connection, together with `join.lane`.
    v1::Join join;      // Its token, name and lane.
    std::function<PersonOptions()> make_person_options;  // Null for an agent.
  };

  HttpPlayService(Options options, Executor& executor)
      : options_(std::move(options)), executor_(executor) {}

  // Handles a request, joins if necessary, and returns the response's JSON array. It blocks during
  // a long poll. A null `body` was too large to read before the client's token was checked: the
  // client then only joins, and is asked for its action again.
  absl::StatusOr<std::string> Play(const Client& client, const std::string* body);

  // Whether a client with this token has joined.
  bool HasConnection(const std::string& token) const;

  // Call it when the event loop has ended. Requests then get only the messages already queued.
  void Stop();
  // Blocks for up to 3 seconds, until the active clients have fetched their `end`.
  void WaitForEndDelivery() const;

 private:
  using Connection = std::shared_ptr<HttpSeatConnection>;
  using Key = std::pair<std::string, int>;  // The token and the lane.

  Connection FindConnection(const Key& key) const;
  // Replaces `previous`, which may be null. If another request has done so, returns its connection.
  absl::StatusOr<Connection> Join(const Client& client, const Connection& previous,
                                  bool has_stale_action);
  void AddConnection(const Key& key, Connection connection);

  const Options options_;
  Executor& executor_;
  mutable std::mutex mutex_;  // Guards the members below.
  std::map<Key, Connection> connections_;
  bool is_stopped_ = false;
};

}  // namespace hannan
