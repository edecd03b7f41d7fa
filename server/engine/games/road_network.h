#pragma once

#include <vector>

#include "common/batch.h"
#include "server/engine/formats/tntp.h"

namespace hannan {

// The routes that each trip chooses from.
struct RouteSet {
  // A route's first links: those of an earlier prefix, and one more. Prefix 0 is empty.
  struct Prefix {
    std::int32_t parent, link;
  };
  struct Route {
    std::int32_t prefix;  // The prefix of its origin that is the whole route.
    std::int32_t link_count;
    Index first_link;  // An index into `links`.
  };

  std::span<const Route> GetRoutes(Index trip) const {
    return std::span(routes).subspan(first_routes[trip],
                                     first_routes[trip + 1] - first_routes[trip]);
  }
  // From the destination back to the origin.
  std::span<const std::int32_t> GetLinks(const Route& route) const {
    return std::span(links).subspan(route.first_link, route.link_count);
  }

  // For each of RoadNetwork::origins(): the prefixes of its routes, each after its parent.
  std::vector<std::vector<Prefix>> prefixes;
  std::vector<Index> first_routes = {0};
  std::vector<Route> routes;
  std::vector<std::int32_t> links;
};

// A road network with the trips made on it. Batches have a row for each link.
class RoadNetwork {
 public:
  // Consecutive trips that start at the same node.
  struct Origin {
    int node;
    Index first_trip, end_trip;
  };

  RoadNetwork(Network network, std::vector<Trip> trips);

  const std::vector<Link>& links() const { return network_.links; }
  const std::vector<Trip>& trips() const { return trips_; }
  const std::vector<Origin>& origins() const { return origins_; }

  // Fails if some feasible flow could make a travel time overflow.
  absl::Status CheckNoOverflow() const;
  void ComputeTravelTimes(const Batch& flows, Batch& times) const;
  // Returns the sum over links of the travel time's integral up to the flow. Equilibrium flows
  // minimize it.
  double ComputeBeckmannPotential(const Batch& flows, const Batch& times, Index replica) const;

  // Returns the travel time of each trip's shortest route.
  std::vector<double> FindShortestTimes(const Batch& times, Index replica) const;

  // Returns, for each trip, every route that is shortest in one of `pass_count` passes of the
  // method of successive averages. Fails if a trip has no route.
  absl::StatusOr<RouteSet> FindRoutes(int pass_count) const;

 private:
  Network network_;
  std::vector<Trip> trips_;
  std::vector<Origin> origins_;
};

}  // namespace hannan
