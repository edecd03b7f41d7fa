#pragma once

#include "hannan/v1/inspection.pb.h"
#include "server/engine/model/tabulation.h"

namespace hannan {

// Fills every field of Inspection except the theorems.
v1::Inspection InspectGame(const Game& game);

}  // namespace hannan
