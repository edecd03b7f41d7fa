#include "server/studies/tournament/leaderboard_routes.h"

#include "server/service/web/responses.h"
#include "server/studies/tournament/standings.h"

namespace hannan {

void AddLeaderboardRoutes(const std::function<v1::Leaderboard(std::string_view)>& get_leaderboard,
                          const std::function<bool(std::string_view)>& is_authorized,
                          httplib::Server& server) {
  using httplib::Request;
  using httplib::Response;
  server.Get("/api/leaderboard",
             RequireAuthorization(is_authorized, [=](const Request& request, Response& response) {
               return SendJson(get_leaderboard(request.get_header_value("Authorization")),
                               response);
             }));
  for (const auto& table : {std::pair(R"(/api/leaderboard\.csv)", &FormatStandingsCsv),
                            {R"(/api/head_to_head\.csv)", &FormatHeadToHeadCsv}}) {
    server.Get(table.first,
               RequireAuthorization(is_authorized, [get_leaderboard, format_csv = table.second](
                                                       const Request& request, Response& response) {
                 SendText(format_csv(get_leaderboard(request.get_header_value("Authorization"))),
                          "text/csv; charset=utf-8", response);
                 return absl::OkStatus();
               }));
  }
}

}  // namespace hannan
