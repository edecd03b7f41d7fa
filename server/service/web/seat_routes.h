#pragma once

#include "server/service/human_seats/human_seat_manager.h"
#include "server/service/web/routes.h"

namespace hannan {

//   /play                                 a human player's page, without data
// With "Authorization: Bearer TOKEN", for the class's token:
//   POST /api/pair                        the link token of a free seat, as text
// For the teacher's token or the operator's:
//   /api/invitations?match=NAME           Invitations
void AddSeatRoutes(const MatchManager& match_manager, HumanSeatManager& human_seats,
                   httplib::Server& server);

}  // namespace hannan
