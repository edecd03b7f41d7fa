#include "server/service/web/play_route.h"

#include "common/limits.h"
#include "server/service/web/responses.h"

namespace hannan {
namespace {

constexpr char kPlayPath[] = "/api/v1/play";
constexpr char kBrowserKeyHeader[] = "Hannan-Browser-Key";
// How much of a body is kept before the client's token has been accepted.
constexpr std::size_t kMaxAnonymousBodyBytes = 64 << 10;

int GetHttpStatus(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 409;
  }
}

// Closes the connection after the response, so that an unread body is not parsed as a request.
// httplib does so only when a content provider fails.
void RefuseUnreadBody(int http_status, const std::string& message, httplib::Response& response) {
  response.status = http_status;
  response.set_header("Connection", "close");
  response.set_content_provider(
      message.size() + 1, "text/plain; charset=utf-8",
      [text = message + "\n"](std::size_t, std::size_t, httplib::DataSink& sink) {
        sink.write(text.data(), text.size());
        return false;
      });
}

absl::StatusOr<HttpPlayService::Client> IdentifyClient(const httplib::Request& request,
                                                       HumanSeatManager& human_seats) {
  constexpr std::size_t kMinKeyLength = 32;
  const SeatCredentials credentials{
      .link_token = AccessControl::ParseBearerToken(request.get_header_value("Authorization")),
      .browser_key = request.get_header_value(kBrowserKeyHeader)};
  if (credentials.link_token.empty()) {
    return absl::UnauthenticatedError(
        "send a seat's or entrant's token in the header `Authorization: Bearer TOKEN`");
  }
  const std::string name = SanitizeText(request.get_param_value("name"), 100);
  if (request.has_header(kBrowserKeyHeader)) {
    if (credentials.browser_key.size() >= kMinKeyLength) {
      return human_seats.ClaimSeat(credentials, name);
    }
    return absl::UnauthenticatedError(absl::StrCat("the Hannan-Browser-Key header needs at least ",
                                                   kMinKeyLength, " characters; reload the page"));
  }
  int lane = 0;
  if (request.has_param("lane") && !absl::SimpleAtoi(request.get_param_value("lane"), &lane)) {
    return Invalid("`lane` must be an integer, got ", QuoteText(request.get_param_value("lane")));
  }
  // The prefix keeps an agent that has only a link's token away from that person's connection.
  HttpPlayService::Client client{.token = "agent " + credentials.link_token};
  client.join.set_token(credentials.link_token);
  client.join.set_name(name);
  client.join.set_lane(lane);
  return client;
}

void HandlePlayRequest(HttpPlayService& play_service, HumanSeatManager& human_seats,
                       const httplib::Request& request, const httplib::ContentReader& read_body,
                       httplib::Response& response) {
  // The token is not a cookie, so another origin's page can use only a token that it was given.
  response.set_header("Access-Control-Allow-Origin", "*");
  if (request.is_multipart_form_data()) {
    return RefuseUnreadBody(415, "the body must be JSON, not a form", response);
  }
  const auto client = IdentifyClient(request, human_seats);
  const std::size_t max_kept_bytes = client.ok() && play_service.HasConnection(client->token)
                                         ? limits::kMaxJsonBytes
                                         : kMaxAnonymousBodyBytes;
  std::string body;
  std::size_t body_size = 0;
  if (!read_body([&](const char* data, std::size_t size) {
        body_size += size;
        if (body_size <= max_kept_bytes) body.append(data, size);
        return body_size <= limits::kMaxJsonBytes;
      })) {
    return RefuseUnreadBody(400, "the body is incomplete, or larger than 64 MiB", response);
  }
  absl::StatusOr<std::string> messages =
      client.ok() ? play_service.Play(*client, body_size <= max_kept_bytes ? &body : nullptr)
                  : client.status();
  if (client.ok() && absl::IsPermissionDenied(messages.status())) {
    messages =
        absl::UnauthenticatedError("the token is not that of an entrant or of a seat in play");
  }
  // Unlike SendText, set_content completes its response while the server stops. httplib compresses
  // only the bare type application/json, which would take CPU time from the matches.
  if (messages.ok()) return response.set_content(*messages, "application/json; charset=utf-8");
  response.status = GetHttpStatus(messages.status());
  SendText(std::string(messages.status().message()) + "\n", "text/plain; charset=utf-8", response);
}

}  // namespace

void AddPlayRoute(HttpPlayService& play_service, HumanSeatManager& human_seats,
                  httplib::Server& server) {
  using httplib::Request;
  using httplib::Response;
  // httplib's own limit would apply to every route, and before any token is checked.
  server.set_pre_routing_handler([](const Request& request, Response& response) {
    const bool is_play = request.method == "POST" && request.path == kPlayPath;
    const std::string length = request.get_header_value("Content-Length");
    const bool is_bodiless_method =
        request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
    const bool has_body = request.has_header("Transfer-Encoding") ||
                          (length.empty() ? !is_bodiless_method : length != "0");
    std::size_t size = 0;
    if (is_play && absl::SimpleAtoi(length, &size) && size > limits::kMaxJsonBytes) {
      response.set_header("Access-Control-Allow-Origin", "*");
      RefuseUnreadBody(413, "the body is larger than 64 MiB; use fewer replicas", response);
    } else if (!is_play && has_body) {
      RefuseUnreadBody(413, "only POST /api/v1/play accepts a body; send Content-Length: 0",
                       response);
    } else {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Options(kPlayPath, [](const Request&, Response& response) {
    response.status = 204;
    response.set_header("Access-Control-Allow-Origin", "*");
    response.set_header("Access-Control-Allow-Methods", "POST");
    response.set_header("Access-Control-Allow-Headers",
                        absl::StrCat("Authorization, Content-Type, ", kBrowserKeyHeader));
    response.set_header("Access-Control-Max-Age", "7200");
  });
  server.Post(kPlayPath, [&](const Request& request, Response& response,
                             const httplib::ContentReader& read_body) {
    HandlePlayRequest(play_service, human_seats, request, read_body, response);
  });
}

}  // namespace hannan
