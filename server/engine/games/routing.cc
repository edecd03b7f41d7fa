// Wardrop's traffic game. A player is the population of drivers with one origin and destination,
// and its action is their distribution over routes. One driver does not affect travel times, so the
// vector is minus each route's current time, and the payoff is minus the population's mean time.
#include <filesystem>
#include <ranges>
#include <set>

#include "common/loops.h"
#include "common/rows.h"
#include "common/text.h"
#include "server/engine/games/games.h"
#include "server/engine/games/road_network.h"

namespace hannan {
namespace {

std::string FormatTrip(const Trip& trip) {
  return absl::StrCat(trip.origin, " to ", trip.destination);
}

// The gaps compare with the shortest routes in the network, which a player's action set may lack.
class TrafficMetrics final : public Metric {
 public:
  TrafficMetrics(const Game& game, const RoadNetwork& roads, const Batch& flows, const Batch& times)
      : game_(game), roads_(roads), flows_(flows), times_(times) {}

  void Read(const Round& round, MetricWriter& out) const override {
    struct Totals {
      double demand = 0, time = 0, excess = 0, gap = 0;
    };
    std::vector<Totals> totals(round.replica_count());
    // Before round 1, only the series are described.
    for (Index r = 0; round.number > 0 && r < round.replica_count(); ++r) {
      const std::vector<double> min_times = roads_.FindShortestTimes(times_, r);
      for (std::size_t t = 0; t < min_times.size(); ++t) {
        const auto [seat, member] = game_.positions()[t];
        const Index lane = member * round.replica_count() + r;
        const Outcome& outcome = round.outcomes[seat];
        const double demand = roads_.trips()[t].demand;
        const double time = -outcome.payoff[lane];
        const Batch& shares = round.actions[seat].points;
        double excess = 0;
        for (Index k = 0; k < shares.rows(); ++k) {
          excess += shares(k, lane) * (-outcome.vector(k, lane) - min_times[t]);
        }
        totals[r].demand += demand;
        totals[r].time += demand * time;
        totals[r].excess += demand * Max(excess, 0);
        totals[r].gap += Max(excess, 0);
      }
    }
    out.Write("nash_gap", kWholeGame, [&](Index r) { return totals[r].gap; });
    out.Write("relative_gap", kWholeGame,
              [&](Index r) { return DivideOrZero(totals[r].excess, totals[r].time); });
    out.Write("travel_time", kWholeGame,
              [&](Index r) { return totals[r].time / totals[r].demand; });
    out.Write("beckmann", kWholeGame,
              [&](Index r) { return roads_.ComputeBeckmannPotential(flows_, times_, r); });
  }

 private:
  const Game& game_;
  const RoadNetwork& roads_;
  const Batch &flows_, &times_;
};

class RoutingEvaluator final : public Evaluator {
 public:
  RoutingEvaluator(const Game& game, const ReplicaBlock& block, const RoadNetwork& roads,
                   const RouteSet& routes)
      : Evaluator(game, block), roads_(roads), routes_(routes) {
    for (const auto& prefixes : routes.prefixes) {
      prefix_payoffs_.emplace_back(std::ssize(prefixes), replica_count());
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    ComputeFlows(inputs);
    roads_.ComputeTravelTimes(flows_, times_);
    RunTasks(block().thread_pool, std::ssize(roads_.origins()),
             [&](Index origin) { WriteVectors(origin, outputs); });
    for (int i = 0; i < seat_count(); ++i) {
      Dot(outputs.outcomes[i].vector, inputs.actions[i].points, outputs.outcomes[i].payoff);
    }
  }

  void AddMetrics(Metrics& out) const override {
    out.push_back(std::make_unique<TrafficMetrics>(game(), roads_, flows_, times_));
  }

 private:
  // Each link's flow is summed in the order of the trips, whatever their seats.
  void ComputeFlows(const RoundInputs& inputs) {
    const Index n = replica_count();
    flows_.Fill(0);
    for (int t = 0; t < player_count(); ++t) {
      const auto [seat, member] = game().positions()[t];
      const Batch& x = inputs.actions[seat].points;
      for (Index k = 0; k < x.rows(); ++k) {
        const std::span<const double> shares = x.row(k).subspan(member * n, n);
        if (std::ranges::all_of(shares, [](double share) { return share == 0; })) continue;
        const auto links = routes_.GetLinks(routes_.GetRoutes(t)[k]);
        ForEachRow(std::ssize(links), n,
                   [=, flows = flows_.data(), demand = roads_.trips()[t].demand](Index i, Index r) {
                     flows[links[i] * n + r] += demand * shares[r];
                   });
      }
    }
  }

  // Routes from one origin share their first links, so each prefix's time is summed only once.
  void WriteVectors(Index o, RoundOutputs& outputs) {
    const Index n = replica_count();
    Batch& payoffs = prefix_payoffs_[o];
    ForEachRow(payoffs.rows() - 1, n,
               [n, cells = payoffs.data(), times = times_.data(),
                prefixes = routes_.prefixes[o].data() + 1](Index p, Index r) {
                 cells[(p + 1) * n + r] =
                     cells[prefixes[p].parent * n + r] - times[prefixes[p].link * n + r];
               });
    for (Index t = roads_.origins()[o].first_trip; t < roads_.origins()[o].end_trip; ++t) {
      const auto [seat, member] = game().positions()[t];
      Batch& v = outputs.outcomes[seat].vector;
      ForEachRow(v.rows(), n,
                 [&, first = member * n, routes = routes_.GetRoutes(t)](Index k, Index r) {
                   v(k, first + r) = payoffs(routes[k].prefix, r);
                 });
    }
  }

  const RoadNetwork& roads_;
  const RouteSet& routes_;
  Batch flows_{std::ssize(roads_.links()), replica_count()};
  Batch times_ = flows_;
  std::vector<Batch> prefix_payoffs_;  // For each origin, minus the time of each of its prefixes.
};

class Routing final : public Game {
 public:
  Routing(std::string title, std::vector<Role> roles, RoadNetwork roads, RouteSet routes)
      : Game(std::move(title), std::move(roles), {.best_responses = false}),
        roads_(std::move(roads)),
        routes_(std::move(routes)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<RoutingEvaluator>(*this, block, roads_, routes_);
  }

  // The bound is the seat's slowest route when every population that can use a link does so.
  double GetWorstPayoff(int seat) const override {
    Batch flows(std::ssize(roads_.links()), 1);
    for (int t = 0; t < player_count(); ++t) {
      std::set<Index> reachable;
      for (const auto& route : routes_.GetRoutes(t)) {
        reachable.insert_range(routes_.GetLinks(route));
      }
      for (const Index e : reachable) flows[e] += roads_.trips()[t].demand;
    }
    Batch times = flows;
    roads_.ComputeTravelTimes(flows, times);
    double worst = HUGE_VAL;
    for (const int t : role(seat).players) {
      for (const auto& route : routes_.GetRoutes(t)) {
        double payoff = 0;
        for (const Index e : routes_.GetLinks(route) | std::views::reverse) payoff -= times[e];
        worst = Min(worst, payoff);
      }
    }
    return worst;
  }

  std::vector<std::string> ListPlayerNames() const override {
    return roads_.trips() | std::views::transform(FormatTrip) | std::ranges::to<std::vector>();
  }

 private:
  RoadNetwork roads_;
  RouteSet routes_;
};

// Trips with the same number of routes can share a seat.
absl::StatusOr<std::vector<Role>> AssignTripSeats(const RoadNetwork& roads, const RouteSet& routes,
                                                  const Seating& seating) {
  const auto count_routes = [&](int t) { return static_cast<int>(routes.GetRoutes(t).size()); };
  const auto make_role = [&](int t) {
    return Role{FormatTrip(roads.trips()[t]), ActionSet::Simplex(count_routes(t))};
  };
  HANNAN_ASSIGN_OR_RETURN(
      std::vector<Role> roles,
      seating.Assign({static_cast<int>(roads.trips().size()), "Trip", count_routes, make_role}));
  for (Role& role : roles) {
    if (role.is_group()) continue;  // Its members have different routes.
    for (const auto& route : routes.GetRoutes(role.players[0])) {
      std::string& label =
          role.labels.emplace_back(absl::StrCat(roads.trips()[role.players[0]].origin));
      for (const int e : routes.GetLinks(route) | std::views::reverse) {
        absl::StrAppend(&label, "-", roads.links()[e].to);
      }
    }
  }
  return roles;
}

absl::Status CloseLinks(const google::protobuf::ListValue& closed, Network& network) {
  for (int c = 0; c < closed.values_size(); ++c) {
    const auto& ends = closed.values(c).list_value().values();
    const auto matches = [&](const Link& link) {
      return link.from == ends[0].number_value() && link.to == ends[1].number_value();
    };
    if (ends.size() == 2 && std::erase_if(network.links, matches) > 0) continue;
    return PrependField(MakeElementPath("closed_links", c),
                        Invalid("must be a link of the network, as [from, to]"));
  }
  return network.links.empty() ? PrependField("network", Invalid("has no open link"))
                               : absl::OkStatus();
}

}  // namespace

CostFactors GetCostFactors(const v1::Routing& parameters) {
  CostFactors factors;
  if (parameters.has_toll_factor()) factors.toll = parameters.toll_factor();
  if (parameters.has_distance_factor()) factors.distance = parameters.distance_factor();
  return factors;
}

GameOr MakeRouting(const v1::Routing& parameters, const GameFiles& files, const Seating& seating) {
  HANNAN_ASSIGN_OR_RETURN(const InputFile* network_file,
                          PrependField("network", FindFile(files, parameters.network())));
  HANNAN_ASSIGN_OR_RETURN(const InputFile* trips_file,
                          PrependField("trips", FindFile(files, parameters.trips())));
  HANNAN_RETURN_IF_ERROR(CheckRange("toll_factor", parameters.toll_factor(), 0, 1e20));
  HANNAN_RETURN_IF_ERROR(CheckRange("distance_factor", parameters.distance_factor(), 0, 1e20));
  HANNAN_ASSIGN_OR_RETURN(
      Network network,
      PrependField("network", ReadTntpNetwork(*network_file, GetCostFactors(parameters))));
  HANNAN_ASSIGN_OR_RETURN(std::vector<Trip> trips,
                          PrependField("trips", ReadTntpTrips(*trips_file, network.nodes)));
  HANNAN_RETURN_IF_ERROR(CloseLinks(parameters.closed_links(), network));
  const int pass_count = parameters.has_search_passes() ? parameters.search_passes() : 100;
  HANNAN_RETURN_IF_ERROR(CheckRange("search_passes", pass_count, 1, 10'000));
  RoadNetwork roads(std::move(network), std::move(trips));
  HANNAN_RETURN_IF_ERROR(PrependField("network", roads.CheckNoOverflow()));
  HANNAN_ASSIGN_OR_RETURN(auto routes, roads.FindRoutes(pass_count));
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles, AssignTripSeats(roads, routes, seating));
  const std::string name =
      SanitizeText(std::filesystem::path(network_file->name).stem().string(), 200);
  return std::make_unique<Routing>("Traffic on " + name, std::move(roles), std::move(roads),
                                   std::move(routes));
}

}  // namespace hannan
