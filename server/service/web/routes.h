#pragma once

#include "server/service/matches/match_manager.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace hannan {

// These need no token, because they reveal nothing about any game:
//   /                                 the live page, without data
//   /healthz, /metrics
// With "Authorization: Bearer TOKEN", for the viewer's token, the teacher's or the operator's:
//   /api/matches                      MatchList
//   /api/matches/NAME                 MatchStatus
//   /api/matches/NAME/view?after=N    MatchView, with the headers and the rows after round N. While
//                                     the match is in play it has no seed and no spec.
//   /api/matches/NAME/files/FILE      a result, once the match has ended
//   /api/matches/NAME/incidents       MatchStatus, with only the journal's last incidents
//   /api/matches/NAME/folder          the path of its results, as text
//   /api/folder                       `output_directory`, as text; 404 if it is empty
// Messages are JSON, and errors plain text.
void AddRoutes(const MatchManager& manager, const Path& output_directory, httplib::Server& server);

}  // namespace hannan
