#pragma once

#include "hannan/v1/game.pb.h"
#include "server/engine/formats/edge_list.h"

namespace hannan {

// Returns the undirected graph of the generator that `network` sets. Errors name the field, such as
// "ring.size".
absl::StatusOr<EdgeList> GenerateGraph(const v1::Network& network);

}  // namespace hannan
