#pragma once

#include "server/service/human_seats/human_seat_manager.h"
#include "server/service/web/routes.h"

namespace hannan {

// POST /api/v1/play?name=NAME&lane=N, as docs/json-protocol.md describes it. The bearer token is a
// seat's or an entrant's. With the header Hannan-Browser-Key, it is that of a person's link. This
// is the only route that accepts a body, or a request from a page of another origin.
void AddPlayRoute(HttpPlayService& play_service, HumanSeatManager& human_seats,
                  httplib::Server& server);

}  // namespace hannan
