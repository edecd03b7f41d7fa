#include "server/engine/games/road_network.h"

#include <cmath>
#include <ranges>

#include "common/kernels/kernels.h"
#include "common/loops.h"
#include "server/engine/games/shortest_paths.h"

namespace hannan {
namespace {

// The prefixes of the routes found so far from one origin. Equal routes get the same prefix.
class PrefixTree {
 public:
  // Returns the prefix that extends `parent` by `link`, and adds it if it is new.
  std::int32_t Extend(std::int32_t parent, std::int32_t link) {
    std::int32_t child = nodes_[parent].first_child;
    while (child > 0 && nodes_[child].prefix.link != link) child = nodes_[child].next_sibling;
    if (child > 0) return child;
    child = static_cast<std::int32_t>(nodes_.size());
    nodes_.push_back({{parent, link}, 0, std::exchange(nodes_[parent].first_child, child)});
    return child;
  }

  std::vector<RouteSet::Prefix> ListPrefixes() const {
    return nodes_ | std::views::transform(&Node::prefix) | std::ranges::to<std::vector>();
  }

 private:
  struct Node {
    RouteSet::Prefix prefix;
    std::int32_t first_child, next_sibling;  // 0 if there is none.
  };

  std::vector<Node> nodes_ = {Node{}};
};

// The method of successive averages, which keeps every shortest route that it meets.
class RouteSearch {
 public:
  RouteSearch(const RoadNetwork& roads, const Network& network)
      : roads_(roads),
        paths_(network),
        trees_(roads.origins().size()),
        found_(roads.trips().size()),
        steps_(network.nodes + 1) {}

  absl::Status RunPass(int pass) {
    roads_.ComputeTravelTimes(flows_, times_);
    paths_.SetTimes(times_, 0);
    for (double& flow : flows_.cells()) flow *= 1 - 1.0 / pass;
    for (std::size_t o = 0; o < trees_.size(); ++o) {
      const RoadNetwork::Origin& origin = roads_.origins()[o];
      paths_.Search(origin.node);
      std::ranges::fill(steps_, Step());
      steps_[origin.node].prefix = 0;
      for (Index t = origin.first_trip; t < origin.end_trip; ++t) {
        const Trip& trip = roads_.trips()[t];
        if (paths_.last_link(trip.destination) < 0) {
          return Invalid("no route leads from node ", trip.origin, " to node ", trip.destination);
        }
        const std::int32_t prefix = AddShortestRoute(trees_[o], trip.destination);
        if (!std::ranges::contains(found_[t], prefix)) found_[t].push_back(prefix);
        const double flow = trip.demand / pass;
        for (int node = trip.destination; node != origin.node; node = steps_[node].previous_node) {
          flows_[paths_.last_link(node)] += flow;
        }
      }
    }
    return absl::OkStatus();
  }

  RouteSet BuildRouteSet() const {
    RouteSet set;
    for (std::size_t o = 0; o < trees_.size(); ++o) {
      const auto& prefixes = set.prefixes.emplace_back(trees_[o].ListPrefixes());
      for (Index t = roads_.origins()[o].first_trip; t < roads_.origins()[o].end_trip; ++t) {
        for (const std::int32_t prefix : found_[t]) {
          const Index first_link = std::ssize(set.links);
          for (std::int32_t p = prefix; p > 0; p = prefixes[p].parent) {
            set.links.push_back(prefixes[p].link);
          }
          set.routes.push_back(
              {prefix, static_cast<std::int32_t>(std::ssize(set.links) - first_link), first_link});
        }
        set.first_routes.push_back(std::ssize(set.routes));
      }
    }
    return set;
  }

 private:
  // The shortest route to a node in the last search. Its prefix is -1 until it is needed.
  struct Step {
    std::int32_t prefix = -1;
    int previous_node = 0;
  };

  // Returns the prefix of the last search's route to `destination`.
  std::int32_t AddShortestRoute(PrefixTree& tree, int destination) {
    for (int node = destination; steps_[node].prefix < 0; node = steps_[node].previous_node) {
      steps_[node].previous_node = roads_.links()[paths_.last_link(node)].from;
      pending_nodes_.push_back(node);
    }
    for (; !pending_nodes_.empty(); pending_nodes_.pop_back()) {
      Step& step = steps_[pending_nodes_.back()];
      step.prefix =
          tree.Extend(steps_[step.previous_node].prefix, paths_.last_link(pending_nodes_.back()));
    }
    return steps_[destination].prefix;
  }

  const RoadNetwork& roads_;
  ShortestPaths paths_;
  std::vector<PrefixTree> trees_;                 // For each origin.
  std::vector<std::vector<std::int32_t>> found_;  // For each trip, the prefixes of its routes.
  Batch flows_{std::ssize(roads_.links()), 1};
  Batch times_ = flows_;
  std::vector<Step> steps_;  // For each node.
  std::vector<int> pending_nodes_;
};

}  // namespace

RoadNetwork::RoadNetwork(Network network, std::vector<Trip> trips)
    : network_(std::move(network)), trips_(std::move(trips)) {
  for (Index t = 0; t < std::ssize(trips_); ++t) {
    if (t == 0 || trips_[t].origin != trips_[t - 1].origin) {
      origins_.push_back({trips_[t].origin, t, t});
    }
    ++origins_.back().end_trip;
  }
}

void RoadNetwork::ComputeTravelTimes(const Batch& flows, Batch& times) const {
  const Link* link = links().data();
  ForEachCell(times, [&, link](Index e, Index r) { times(e, r) = flows(e, r) / link[e].capacity; });
  Log(times, times);
  ForEachCell(times, [&, link](Index e, Index r) {
    const double exponent = times(e, r) * link[e].power;
    times(e, r) = link[e].power > 0 ? exponent : 0.0;
  });
  Exp(times, times);
  ForEachCell(times, [&, link](Index e, Index r) {
    times(e, r) = link[e].free_flow_time * (1 + link[e].b * times(e, r)) + link[e].fixed_cost;
  });
}

absl::Status RoadNetwork::CheckNoOverflow() const {
  double demand = 0;
  for (const Trip& trip : trips_) demand += trip.demand;
  for (const Link& link : links()) {
    const double growth = std::pow(demand / link.capacity, link.power);
    if (link.b == 0 || (growth < 1e300 && Max(link.free_flow_time, 1) * link.b * growth < 1e100)) {
      continue;
    }
    return Invalid("with all ", demand, " trips on it, the travel time of the link from ",
                   link.from, " to ", link.to, " would overflow; check its capacity, B and power");
  }
  return absl::OkStatus();
}

double RoadNetwork::ComputeBeckmannPotential(const Batch& flows, const Batch& times,
                                             Index r) const {
  double sum = 0;
  for (Index e = 0; e < flows.rows(); ++e) {
    const Link& link = links()[e];
    const double fixed = link.free_flow_time + link.fixed_cost;
    sum += flows(e, r) * (fixed + (times(e, r) - fixed) / (link.power + 1));
  }
  return sum;
}

std::vector<double> RoadNetwork::FindShortestTimes(const Batch& times, Index replica) const {
  ShortestPaths paths(network_);
  paths.SetTimes(times, replica);
  std::vector<double> shortest_times;
  for (const Origin& origin : origins_) {
    paths.Search(origin.node);
    for (Index t = origin.first_trip; t < origin.end_trip; ++t) {
      shortest_times.push_back(paths.distance(trips_[t].destination));
    }
  }
  return shortest_times;
}

absl::StatusOr<RouteSet> RoadNetwork::FindRoutes(int pass_count) const {
  RouteSearch search(*this, network_);
  for (int pass = 1; pass <= pass_count; ++pass) HANNAN_RETURN_IF_ERROR(search.RunPass(pass));
  return search.BuildRouteSet();
}

}  // namespace hannan
