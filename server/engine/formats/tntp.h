#pragma once

#include <optional>
#include <vector>

#include "server/engine/formats/input_file.h"

// The files of the Transportation Networks for Research collection. Nodes count from 1, as there.
namespace hannan {

// A link's travel time is free_flow_time * (1 + b * (flow / capacity)^power) + fixed_cost.
struct Link {
  int from, to;
  double capacity, free_flow_time, b, power;
  double fixed_cost = 0;  // Toll and length, converted to time by the CostFactors.
};

struct Network {
  int nodes = 0;
  int first_through_node = 1;  // Routes may start or end at lower nodes, but not pass through.
  std::vector<Link> links;
};

struct Trip {
  int origin, destination;
  double demand;
};

// The travel time that a unit of toll or of length is worth. An unset factor comes from the file.
struct CostFactors {
  std::optional<double> toll, distance;
};

absl::StatusOr<Network> ReadTntpNetwork(const InputFile& file, const CostFactors& factors = {});

// Omits trips with zero demand, and those whose destination is their origin.
absl::StatusOr<std::vector<Trip>> ReadTntpTrips(const InputFile& file, int nodes);

}  // namespace hannan
