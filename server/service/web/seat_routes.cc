#include "server/service/web/seat_routes.h"

#include "server/service/web/responses.h"
#include "server/store/pages/assets.h"

namespace hannan {

void AddSeatRoutes(const MatchManager& match_manager, HumanSeatManager& human_seats,
                   httplib::Server& server) {
  using httplib::Request;
  using httplib::Response;
  server.Get("/play", [page = RenderPlayPage()](const Request&, Response& response) {
    SendText(page, "text/html; charset=utf-8", response);
  });
  const auto has_class_token = [&human_seats](std::string_view header) {
    return AccessControl::HasBearerToken(header, human_seats.GetClassToken());
  };
  server.Post("/api/pair",
              RequireAuthorization(
                  has_class_token, [&](const Request&, Response& response) -> absl::Status {
                    HANNAN_ASSIGN_OR_RETURN(std::string token, human_seats.AssignClassSeat());
                    SendText(std::move(token), "text/plain", response);
                    return absl::OkStatus();
                  }));
  const auto is_teacher = [&match_manager](std::string_view header) {
    return match_manager.access().IsTeacher(header);
  };
  server.Get("/api/invitations",
             RequireAuthorization(is_teacher, [&](const Request& request, Response& response) {
               const auto match = match_manager.Find(request.get_param_value("match"));
               return SendJson(human_seats.GetInvitations(match.ok() ? &*match : nullptr),
                               response);
             }));
}

}  // namespace hannan
