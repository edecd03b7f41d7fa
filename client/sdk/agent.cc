#include "client/sdk/agent.h"

#include <chrono>
#include <mutex>
#include <thread>

#include "client/sdk/agent_session.h"
#include "client/sdk/stream.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

using Clock = std::chrono::steady_clock;

struct StreamResult {
  absl::Status status;
  bool has_received_message = false;
  bool has_next_match = false;  // Only in a tournament.
  bool is_finished = false;  // The match ended or the agent left, so the caller must not reconnect.
};

using EndHandler = std::function<void(const v1::End&)>;

// Joins on a new stream, and answers the server's messages until the stream closes.
StreamResult RunStream(const std::shared_ptr<grpc::Channel>& channel, MessageHandler& session,
                       const EndHandler& on_end) {
  AgentStream stream(channel);
  StreamResult result;
  stream.Write(session.MakeJoinMessage());
  for (v1::ServerMessage message; stream.Read(message);) {
    result.has_received_message = true;
    if (result.is_finished) continue;
    result.is_finished = message.has_end();
    result.has_next_match = message.end().more();
    if (result.is_finished) on_end(message.end());
    if (const v1::End& end = message.end();
        result.is_finished && end.outcome() != v1::End::OUTCOME_COMPLETE) {
      result.status = absl::AbortedError(absl::StrCat("stopped after round ", end.rounds_played(),
                                                      ": ", SanitizeText(end.reason(), 2000)));
    }
    const auto reply = session.HandleMessage(message);
    if (!reply.ok()) {
      result = {.status = reply.status(), .has_received_message = true, .is_finished = true};
      v1::AgentMessage leave;
      leave.mutable_leave()->set_reason(std::string(reply.status().message()));
      leave.mutable_leave()->set_unsupported(absl::IsUnimplemented(reply.status()));
      stream.Write(leave);
    } else if (*reply != nullptr) {
      stream.Write(**reply);
    }
  }
  const absl::Status stream_status = stream.Finish();
  if (!result.is_finished) {
    result.status = stream_status.ok()
                        ? absl::UnknownError("the stream closed without an End message")
                        : stream_status;
  }
  return result;
}

// Plays the matches of one lane. `stop_token` signals that another lane has returned, so the
// tournament may have ended. This lane then retries a failed connection only if it has a seat.
absl::Status PlayLane(const AgentOptions& options, MessageHandler& session,
                      const EndHandler& on_end, const std::stop_token& stop_token) {
  const Endpoint& endpoint = options.endpoint;

  for (Clock::time_point last_contact_time = Clock::now();;) {
    const auto elapsed_seconds = [&] {
      return std::chrono::duration<double>(Clock::now() - last_contact_time).count();
    };
    const auto channel = ConnectChannel(endpoint, options.wait_seconds - elapsed_seconds(),
                                        session.has_seat() ? std::stop_token() : stop_token);
    if (!channel.ok() && !session.has_seat()) {
      return stop_token.stop_requested() ? absl::OkStatus() : channel.status();
    }
    const double connect_seconds = elapsed_seconds();
    const StreamResult result = channel.ok()
                                    ? RunStream(*channel, session, on_end)
                                    : StreamResult{absl::UnavailableError(absl::StrCat(
                                          "cannot reconnect within ", options.wait_seconds, " s"))};
    if (result.has_next_match) {
      session.Reset();
      last_contact_time = Clock::now();
      continue;
    }
    if (result.is_finished) return result.status;
    // Time spent connected and waiting for a match does not count towards `wait_seconds`.
    if (result.has_received_message || elapsed_seconds() - connect_seconds > 2) {
      last_contact_time = Clock::now();
    }
    // A server crash can close the stream with any of these codes. AlreadyExists is retried for a
    // second, because the server may not yet have detected that the seat's previous agent exited.
    const absl::Status& status = result.status;
    const bool is_connection_lost = result.has_received_message || absl::IsUnavailable(status) ||
                                    absl::IsCancelled(status) || absl::IsInternal(status) ||
                                    absl::IsUnknown(status);
    if (elapsed_seconds() >=
        (is_connection_lost ? options.wait_seconds : (absl::IsAlreadyExists(status) ? 1 : 0))) {
      return {status.code(),
              absl::StrCat(is_connection_lost ? "lost the server at " : "refused by the server at ",
                           endpoint.server, ": ", status.message())};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

// `mutex` serialises the callbacks of `options`.
absl::Status PlayLanes(const AgentOptions& options, const HandlerFactory& make_handler,
                       std::mutex& mutex) {
  if (options.matches_at_once < 1 || options.matches_at_once > limits::kMaxMatchesPerEntrant) {
    return Invalid("matches_at_once must be from 1 to ", limits::kMaxMatchesPerEntrant, ", not ",
                   options.matches_at_once);
  }
  AgentOptions resolved_options = options;
  HANNAN_ASSIGN_OR_RETURN(resolved_options.endpoint, ResolveEndpoint(options.endpoint));
  v1::Join join;
  join.set_match(SanitizeText(GetValueOrEnvironment(options.match, "HANNAN_MATCH"), 200));
  if (options.seat) join.set_seat(*options.seat);
  join.set_token(resolved_options.endpoint.token);
  join.set_name(SanitizeText(options.name, 100));
  join.set_plays_suggestion(options.plays_suggestion);
  join.set_reads_context(options.reads_context);
  join.set_reads_transcript(options.reads_transcript);

  const EndHandler on_end = [&](const v1::End& end) {
    const std::scoped_lock lock(mutex);
    if (options.on_rounds_played) options.on_rounds_played(end.rounds_played());
    if (options.on_end) options.on_end(end.reason());
  };
  absl::Status first_error;  // Guarded by `mutex`.
  std::stop_source stop_source;
  const auto run_lane = [&](int lane) {
    v1::Join lane_join = join;
    lane_join.set_lane(lane);
    const auto handler = make_handler(lane_join);
    absl::Status status = handler.status();
    if (handler.ok()) {
      status = PlayLane(resolved_options, **handler, on_end, stop_source.get_token());
      status.Update((*handler)->Finish());
    }
    if (lane > 0 && absl::IsOutOfRange(status)) return;  // The server has no such lane.
    const std::scoped_lock lock(mutex);
    first_error.Update(status);
    stop_source.request_stop();
  };
  std::vector<std::jthread> threads;
  for (int lane = 1; lane < options.matches_at_once; ++lane) threads.emplace_back(run_lane, lane);
  run_lane(0);
  threads.clear();
  return first_error;
}

}  // namespace

absl::Status Play(const AgentOptions& options, const PlayerFactory& make_player) {
  std::mutex mutex;
  const PlayerFactory make_player_locked = [&](const Seat& seat, const v1::Learner& suggested) {
    const std::scoped_lock lock(mutex);
    return make_player(seat, suggested);
  };
  const auto make_session = [&](const v1::Join& join) -> std::unique_ptr<MessageHandler> {
    return std::make_unique<AgentSession>(join, make_player_locked);
  };
  return PlayLanes(options, make_session, mutex);
}

absl::Status PlayMessages(const AgentOptions& options, const HandlerFactory& make_handler) {
  std::mutex mutex;
  return PlayLanes(options, make_handler, mutex);
}

}  // namespace hannan
