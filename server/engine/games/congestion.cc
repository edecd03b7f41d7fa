// Rosenthal's atomic congestion game: a player pays, on each resource of its route, that resource's
// cost at its number of users.
#include <cmath>
#include <set>

#include "absl/strings/str_join.h"
#include "common/kernels/kernels.h"
#include "common/limits.h"
#include "common/loops.h"
#include "common/rows.h"
#include "common/text.h"
#include "server/engine/games/games.h"

namespace hannan {
namespace {

using google::protobuf::ListValue;
using NumberLists = std::vector<std::vector<double>>;

// One entry of the spec's `groups`: consecutive players with the same routes.
struct RouteChoice {
  int end_player = 0;  // One past its last player.
  std::vector<std::vector<Index>> routes;
  std::vector<double> incidence;  // For each route, a 0 or 1 for each resource.
};

const RouteChoice& FindRouteChoice(const std::vector<RouteChoice>& choices, int player) {
  return *std::ranges::upper_bound(choices, player, {}, &RouteChoice::end_player);
}

// A player's payoffs depend only on its route. In a seat with more members than routes, they are
// therefore computed once for each route, and looked up for each member.
class CongestionEvaluator final : public Evaluator {
 public:
  CongestionEvaluator(const Game& game, const ReplicaBlock& block, const NumberLists& costs,
                      const std::vector<RouteChoice>& choices)
      : Evaluator(game, block), costs_(costs) {
    for (const Role& role : game.roles()) {
      const Index size = role.actions.size;
      const Index table_size = role.member_count() > size ? size : 0;
      seats_.push_back({FindRouteChoice(choices, role.players[0]),
                        Batch(table_size, replica_count()),
                        Batch(table_size, table_size * replica_count())});
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    load_.Fill(0);
    for (int i = 0; i < seat_count(); ++i) AddLoad(seats_[i], inputs.actions[i].indices);
    ComputeResourceCosts();
    const Index n = replica_count();
    for (int i = 0; i < seat_count(); ++i) {
      SeatData& seat = seats_[i];
      const IndexBatch& routes = inputs.actions[i].indices;
      Batch& v = seat.has_table() ? seat.table : outputs.outcomes[i].vector;
      v.Fill(0);
      for (Index column = 0; column < v.replicas(); column += n) {
        if (seat.has_table()) {
          MarkRoutes(seat, [route = column / n](Index /*r*/) { return route; });
        } else {
          MarkRoutes(seat, [&, column](Index r) { return routes[column + r]; });
        }
        SubtractRouteCosts(seat, column, v);
      }
      if (!seat.has_table()) SelectRows(v, routes, outputs.outcomes[i].payoff);
    }
    if (game().has_groups()) {
      ForEachMemberRange([&](const MemberRange& range) { LookUpOutcomes(range, inputs, outputs); });
    }
  }

 private:
  struct SeatData {
    bool has_table() const { return table.rows() > 0; }

    const RouteChoice& choice;
    Batch user_counts;  // A row for each route.
    Batch table;        // The payoff vector of a user of route k, in the lanes k * replicas + r.
  };

  // Sets player_values_ to 1 on the resources of route get_route(replica), and 0 elsewhere.
  template <class GetRoute>
  void MarkRoutes(const SeatData& seat, GetRoute get_route) {
    ForEach(offsets_.size(), [=, offsets = offsets_.data(), resources = load_.rows()](Index r) {
      offsets[r] = static_cast<std::int32_t>(resources * get_route(r));
    });
    GatherRows(seat.choice.incidence.data(), offsets_, player_values_);
  }

  void AddLoad(SeatData& seat, const IndexBatch& routes) {
    const Index n = replica_count();
    if (!seat.has_table()) {
      for (Index column = 0; column < routes.size(); column += n) {
        MarkRoutes(seat, [&, column](Index r) { return routes[column + r]; });
        Axpy(1, player_values_, load_);
      }
      return;
    }
    seat.user_counts.Fill(0);
    CountActions(routes, seat.user_counts);
    for (Index k = 0; k < seat.user_counts.rows(); ++k) {
      for (const Index e : seat.choice.routes[k]) {
        ForEach(n, [&, k, e](Index r) { load_(e, r) += seat.user_counts(k, r); });
      }
    }
  }

  void ComputeResourceCosts() {
    user_cost_.Fill(0);
    entrant_cost_.Fill(0);
    for (Index e = 0; e < load_.rows(); ++e) {
      for (auto c = costs_[e].rbegin(); c != costs_[e].rend(); ++c) {
        ForEach(load_.replicas(), [&, e, coefficient = *c](Index r) {
          user_cost_(e, r) = user_cost_(e, r) * load_(e, r) + coefficient;
          entrant_cost_(e, r) = entrant_cost_(e, r) * (load_(e, r) + 1) + coefficient;
        });
      }
    }
  }

  // Subtracts what each route would cost the user of the marked routes from `v`, from `column` on.
  void SubtractRouteCosts(const SeatData& seat, Index column, Batch& v) {
    ForEach(player_values_.size(), [&](Index j) {
      player_values_[j] =
          player_values_[j] * user_cost_[j] + (1 - player_values_[j]) * entrant_cost_[j];
    });
    for (Index k = 0; k < v.rows(); ++k) {
      for (const Index e : seat.choice.routes[k]) {
        ForEach(replica_count(),
                [&, k, e, column](Index r) { v(k, column + r) -= player_values_(e, r); });
      }
    }
  }

  void LookUpOutcomes(const MemberRange& range, const RoundInputs& inputs,
                      RoundOutputs& outputs) const {
    const Batch& table = seats_[range.seat].table;
    if (table.rows() == 0) return;
    const Index n = replica_count();
    const Index first = range.first * n;
    const std::int32_t* const routes = inputs.actions[range.seat].indices.data() + first;
    Outcome& outcome = outputs.outcomes[range.seat];
    // The entry for route k of a user of route j is at row[j * stride + r].
    const auto look_up = [&](const double* row, Index stride, double* out) {
      // Selecting among a few values is several times faster than a gather.
      if (n == 1 && table.rows() <= 4) {
        const auto get_entry = [&](Index j) { return row[std::min(j, table.rows() - 1) * stride]; };
        return ForEach(range.count, [=, a = get_entry(0), b = get_entry(1), c = get_entry(2),
                                     d = get_entry(3)](Index m) {
          const double low = routes[m] == 0 ? a : b;
          const double high = routes[m] == 2 ? c : d;
          out[m] = routes[m] < 2 ? low : high;
        });
      }
      if (n == 1) return ForEach(range.count, [=](Index m) { out[m] = row[routes[m] * stride]; });
      ForEachRow(range.count, n,
                 [=](Index m, Index r) { out[m * n + r] = row[routes[m * n + r] * stride + r]; });
    };
    for (Index k = 0; k < table.rows(); ++k) look_up(&table(k, 0), n, &outcome.vector(k, first));
    look_up(table.data(), table.replicas() + n, &outcome.payoff[first]);
  }

  const NumberLists& costs_;
  std::vector<SeatData> seats_;
  IndexBatch offsets_{1, replica_count()};
  // These have a row for each resource. player_values_ holds a player's route, then its costs.
  Batch player_values_{std::ssize(costs_), replica_count()};
  Batch load_ = player_values_;
  // A resource's cost at its load, and at its load plus one.
  Batch user_cost_ = player_values_, entrant_cost_ = player_values_;
};

class Congestion final : public Game {
 public:
  Congestion(NumberLists costs, std::vector<RouteChoice> choices, std::vector<Role> roles)
      : Game("Congestion game", std::move(roles), {.prefers_single_replicas = true}),
        costs_(std::move(costs)),
        choices_(std::move(choices)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<CongestionEvaluator>(*this, block, costs_, choices_);
  }

  // Without a payoff table, the bound is the costliest route with maximum resource costs.
  double GetWorstPayoff(int seat) const override {
    if (const auto table = GetPayoffTable(*this)) return std::ranges::min(table->rows(seat));
    std::vector<int> user_counts(costs_.size());
    int first_player = 0;
    for (const RouteChoice& choice : choices_) {
      std::set<Index> reachable;
      for (const auto& route : choice.routes) reachable.insert(route.begin(), route.end());
      for (const Index e : reachable) user_counts[e] += choice.end_player - first_player;
      first_player = choice.end_player;
    }
    double worst = HUGE_VAL;
    for (const auto& route : FindRouteChoice(choices_, role(seat).players[0]).routes) {
      double payoff = 0;
      for (const Index e : route) {
        double max_cost = -HUGE_VAL;
        for (int n = 1; n <= user_counts[e]; ++n) {
          double cost = 0;
          for (auto c = costs_[e].rbegin(); c != costs_[e].rend(); ++c) cost = cost * n + *c;
          max_cost = Max(max_cost, cost);
        }
        payoff -= max_cost;
      }
      worst = Min(worst, payoff);
    }
    return worst;
  }

 private:
  NumberLists costs_;
  std::vector<RouteChoice> choices_;
};

absl::StatusOr<NumberLists> ReadNumberLists(const std::string& field, const ListValue& lists) {
  const absl::Status error = Invalid("expected a list of lists of numbers, such as [[0], [1, 2]]");
  if (lists.values().empty()) return PrependField(field, error);
  NumberLists parsed;
  for (const auto& list : lists.values()) {
    const std::string path = MakeElementPath(field, std::ssize(parsed));
    if (!list.has_list_value()) return PrependField(path, error);
    parsed.emplace_back();
    for (const auto& value : list.list_value().values()) {
      if (!value.has_number_value()) return PrependField(path, error);
      parsed.back().push_back(value.number_value());
    }
    HANNAN_RETURN_IF_ERROR(CheckEach(path, parsed.back(), CheckFinite));
  }
  return parsed;
}

absl::StatusOr<RouteChoice> ReadRouteChoice(const v1::Congestion::Group& spec, Index resources,
                                            Index& cell_count) {
  HANNAN_ASSIGN_OR_RETURN(const NumberLists routes, ReadNumberLists("routes", spec.routes()));
  cell_count += std::ssize(routes) * resources;
  if (cell_count > limits::kMaxTablePayoffs) {
    return Invalid("the number of routes times the number of resources is ", cell_count,
                   ", which exceeds the limit of ", limits::kMaxTablePayoffs);
  }
  RouteChoice choice{.incidence = std::vector<double>(routes.size() * resources)};
  for (Index k = 0; k < std::ssize(routes); ++k) {
    choice.routes.emplace_back();
    for (const double number : routes[k]) {
      const auto e = static_cast<Index>(Clamp(number, 0, static_cast<double>(resources - 1)));
      if (static_cast<double>(e) != number ||
          std::exchange(choice.incidence[k * resources + e], 1) == 1) {
        return PrependField(
            MakeElementPath("routes", k),
            Invalid("must list resources from 0 to ", resources - 1, ", each at most once"));
      }
      choice.routes.back().push_back(e);
    }
  }
  return choice;
}

}  // namespace

GameOr MakeCongestion(const v1::Congestion& parameters, const Seating& seating) {
  HANNAN_ASSIGN_OR_RETURN(NumberLists costs, ReadNumberLists("costs", parameters.costs()));
  for (Index e = 0; e < std::ssize(costs); ++e) {
    if (costs[e].size() > 9) {
      return PrependField(MakeElementPath("costs", e), Invalid("has degree ", costs[e].size() - 1,
                                                               ", but may have degree 8 at most"));
    }
  }
  std::vector<RouteChoice> choices;
  Index cell_count = 0;
  int player_count = 0;
  for (const auto& spec : parameters.groups()) {
    const std::string field = MakeElementPath("groups", std::ssize(choices));
    const int count = spec.has_count() ? spec.count() : 1;
    HANNAN_RETURN_IF_ERROR(
        CheckRange(field + ".count", count, 1, limits::kMaxPlayers - player_count));
    HANNAN_ASSIGN_OR_RETURN(
        choices.emplace_back(),
        PrependField(field, ReadRouteChoice(spec, std::ssize(costs), cell_count)));
    choices.back().end_player = player_count += count;
  }
  if (choices.empty()) {
    return PrependField("groups", Invalid("needs at least one group of players"));
  }
  const auto get_class = [&](int player) { return FindRouteChoice(choices, player).end_player; };
  // Every seat has its own copy of the labels.
  const auto make_role = [&](int player) {
    const auto& routes = FindRouteChoice(choices, player).routes;
    Role role{.actions = ActionSet::Finite(std::ssize(routes))};
    cell_count += 8 * role.actions.size;
    for (Index k = 0; k < role.actions.size && cell_count <= limits::kMaxTablePayoffs; ++k) {
      role.labels.push_back("via " +
                            (routes[k].empty() ? "nothing" : absl::StrJoin(routes[k], "+")));
    }
    return role;
  };
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles,
                          seating.Assign({player_count, "Player", get_class, make_role}));
  if (cell_count > limits::kMaxTablePayoffs) {
    return PrependField("groups",
                        Invalid("has too many routes for ", FormatCount(std::ssize(roles), "seat"),
                                "; use fewer routes or players"));
  }
  return std::make_unique<Congestion>(std::move(costs), std::move(choices), std::move(roles));
}

}  // namespace hannan
