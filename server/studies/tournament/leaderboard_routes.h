#pragma once

#include <functional>

#include "hannan/v1/tournament.pb.h"
#include "server/service/web/routes.h"

namespace hannan {

// These routes need an "Authorization: Bearer TOKEN" header that `is_authorized` accepts:
//   /api/leaderboard                                Leaderboard
//   /api/leaderboard.csv, /api/head_to_head.csv
// `get_leaderboard` takes that header, and returns the leaderboard that its sender may see.
void AddLeaderboardRoutes(const std::function<v1::Leaderboard(std::string_view)>& get_leaderboard,
                          const std::function<bool(std::string_view)>& is_authorized,
                          httplib::Server& server);

}  // namespace hannan
