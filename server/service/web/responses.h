#pragma once

#include <google/protobuf/message.h>
#include <httplib.h>

#include "absl/strings/numbers.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/json.h"

namespace hannan {

// Returns 0 if the request has no parameter `name`.
inline absl::StatusOr<int> ParseRoundParameter(const httplib::Request& request, const char* name) {
  int round = 0;
  const std::string text = request.get_param_value(name);
  if (!request.has_param(name) || absl::SimpleAtoi(text, &round)) return round;
  return Invalid("`", name, "` must be a round number, got ", QuoteText(text));
}

// Uses a content provider, because httplib would compress a plain body and take CPU time from the
// matches.
inline void SendText(std::string text, const char* content_type, httplib::Response& response) {
  const std::size_t size = text.size();
  response.set_content_provider(
      size, content_type,
      [text = std::move(text)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return offset + length <= text.size() && sink.write(&text[offset], length);
      });
}

inline absl::Status SendJson(const google::protobuf::Message& message,
                             httplib::Response& response) {
  SendText(ToJson(message, false), "application/json", response);
  return absl::OkStatus();
}

// Returns a handler that calls `handler` if `is_authorized` accepts the Authorization header, and
// converts an error status to an HTTP error response.
template <class IsAuthorized, class HandlerFunction>
httplib::Server::Handler RequireAuthorization(const IsAuthorized& is_authorized,
                                              const HandlerFunction& handler) {
  return [=](const httplib::Request& request, httplib::Response& response) {
    const absl::Status status =
        is_authorized(request.get_header_value("Authorization"))
            ? handler(request, response)
            : absl::UnauthenticatedError("open the link that the server printed");
    if (status.ok()) return;
    response.status = absl::IsNotFound(status) ? 404 : 409;
    if (absl::IsUnauthenticated(status)) response.status = 401;
    if (absl::IsPermissionDenied(status)) response.status = 403;
    SendText(std::string(status.message()) + "\n", "text/plain; charset=utf-8", response);
  };
}

}  // namespace hannan
