// Cournot competition: u_i = x_i (a - b sum(x)) - c_i x_i, with x_i in [0, capacity_i].
#include "common/extended.h"
#include "common/loops.h"
#include "server/engine/games/games.h"

namespace hannan {
namespace {

// Against given rivals a firm's payoff is m x - b x^2, where m is its margin on the first unit.
double ComputeMargin(const v1::Cournot& market, int firm, double rival_supply) {
  return market.intercept() - market.costs(firm) - market.slope() * rival_supply;
}

double ComputeBestQuantity(const v1::Cournot& market, int firm, double margin) {
  return Clamp(margin / (2 * market.slope()), 0, market.capacities(firm));
}

// The summed payoff of a fixed quantity depends on the rivals only through their mean supply. The
// evaluator accumulates the sums.
class CournotRegret final : public RegretTracker {
 public:
  CournotRegret(const v1::Cournot& market, const Evaluator& evaluator, int seat,
                const Batch& rival_supply)
      : market_(market), evaluator_(evaluator), seat_(seat), rival_supply_(rival_supply) {}

  double GetRegret(int rounds, Index lane) const override {
    const Game& game = evaluator_.game();
    const Index n = evaluator_.replica_count();
    const int firm = game.role(seat_).players[lane / n];
    const double margin =
        ComputeMargin(market_, firm, rival_supply_[game.GetFirstRow(seat_) * n + lane] / rounds);
    const double x = ComputeBestQuantity(market_, firm, margin);
    return rounds * x * (margin - market_.slope() * x) - evaluator_.payoffs().GetSum(seat_, lane);
  }

 private:
  const v1::Cournot& market_;
  const Evaluator& evaluator_;
  int seat_;
  const Batch& rival_supply_;
};

class CournotEvaluator final : public Evaluator {
  // Computes the supply and any gradients. Returns a function that writes and returns one payoff.
  auto ClearMarket(const RoundInputs& inputs, RoundOutputs& outputs) {
    const Actions* const actions = inputs.actions.data();
    const auto get_quantity = [actions, positions = game().positions().data(), n = replica_count()](
                                  Index firm, Index r) {
      return actions[positions[firm].seat].points[positions[firm].member * n + r];
    };
    Reduce(player_count(), 0, total_, get_quantity, std::plus<>());
    const auto x = [actions](Lane lane) { return actions[lane.seat].points[lane.index]; };
    const auto markup = [total = total_.data(), b = market_.slope(), net = base_markups_.data()](
                            Lane lane) { return net[lane.row] - b * total[lane.replica]; };
    Outcome* const outcomes = outputs.outcomes.data();
    if (block().vectors) {
      ForEachLane([=, b = market_.slope()](Lane lane) {
        outcomes[lane.seat].vector[lane.index] = markup(lane) - b * x(lane);
      });
    }
    return
        [=](Lane lane) { return outcomes[lane.seat].payoff[lane.index] = x(lane) * markup(lane); };
  }

 public:
  CournotEvaluator(const Game& game, const ReplicaBlock& block, const v1::Cournot& market)
      : Evaluator(game, block), market_(market) {
    for (const Role& role : game.roles()) {
      for (const int firm : role.players) {
        base_markups_.push_back(market.intercept() - market.costs(firm));
      }
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    ForEachLane(ClearMarket(inputs, outputs));
  }

  void EvaluateAndAccumulate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    AccumulatePayoffs([write_payoff = ClearMarket(inputs, outputs), actions = inputs.actions.data(),
                       total = total_.data(), rival_supply = rival_supply_.data()](Lane lane) {
      rival_supply[lane.cell] += total[lane.replica] - actions[lane.seat].points[lane.index];
      return write_payoff(lane);
    });
  }

  double ComputeBestResponseGain(const Round& round, int seat, Index lane) const override {
    const int firm = game().role(seat).players[lane / replica_count()];
    const double x = round.actions[seat].points[lane];
    const double margin = ComputeMargin(market_, firm, total_[lane % replica_count()] - x);
    const double best = ComputeBestQuantity(market_, firm, margin);
    return Max((best - x) * (margin - market_.slope() * (best + x)), 0);
  }

  std::unique_ptr<RegretTracker> NewRegretTracker(int seat) const override {
    return std::make_unique<CournotRegret>(market_, *this, seat, rival_supply_);
  }

 private:
  const v1::Cournot& market_;
  Batch total_{1, replica_count()};  // The supply.
  // For each firm's row: its markup at zero supply, and its rivals' supply summed over the rounds.
  std::vector<double> base_markups_;
  Batch rival_supply_{player_count(), replica_count()};
};

class Cournot final : public Game {
 public:
  Cournot(const v1::Cournot& market, std::vector<Role> roles)
      : Game("Cournot market", std::move(roles), {.prefers_single_replicas = true}),
        market_(market) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<CournotEvaluator>(*this, block, market_);
  }

  // Given the total, each firm's first-order condition fixes its quantity, and those quantities
  // fall as the total rises. Bisection finds the total that they add up to.
  std::optional<Point> GetEquilibrium() const override {
    const auto quantity = [&](int i, ExtendedFloat total) {
      const ExtendedFloat net = static_cast<ExtendedFloat>(market_.intercept()) - market_.costs(i);
      return std::clamp<ExtendedFloat>(net / market_.slope() - total, 0, market_.capacities(i));
    };
    ExtendedFloat low = 0;
    ExtendedFloat high = 0;
    for (const double capacity : market_.capacities()) high += capacity;
    while (true) {
      const ExtendedFloat total = (low + high) / 2;
      if (total <= low || total >= high) break;
      ExtendedFloat supply = 0;
      for (int i = 0; i < player_count(); ++i) supply += quantity(i, total);
      (supply > total ? low : high) = total;
    }
    Point point(seat_count());
    for (int i = 0; i < player_count(); ++i) {
      point[positions()[i].seat].push_back(static_cast<double>(quantity(i, high)));
    }
    return point;
  }

  // Profit is concave in the own quantity, and falls as rivals sell more.
  double GetWorstPayoff(int seat) const override {
    const double total = std::ranges::fold_left(market_.capacities(), 0.0, std::plus<>());
    double worst = 0;
    for (const int firm : role(seat).players) {
      worst = Min(market_.capacities(firm) * ComputeMargin(market_, firm, total), worst);
    }
    return worst;
  }

  std::optional<double> GetCurvature() const override { return -2 * market_.slope(); }

  // The Hessian is -b (I + 1 1^T), whose largest eigenvalue is -b, or -2b for a monopolist.
  std::optional<double> GetBeta() const override {
    return market_.slope() * (player_count() > 1 ? 2 : 4);
  }

 private:
  v1::Cournot market_;
};

}  // namespace

GameOr MakeCournot(const v1::Cournot& parameters, const Seating& seating) {
  HANNAN_RETURN_IF_ERROR(CheckPositive("intercept", parameters.intercept()));
  HANNAN_RETURN_IF_ERROR(CheckPositive("slope", parameters.slope()));
  HANNAN_RETURN_IF_ERROR(CheckPlayerCount("costs", parameters.costs_size(), limits::kMaxPlayers));
  HANNAN_RETURN_IF_ERROR(CheckEach("costs", parameters.costs(), CheckFinite));
  HANNAN_RETURN_IF_ERROR(CheckLength("capacities", parameters.capacities_size(),
                                     parameters.costs_size(), "firm in `costs`"));
  HANNAN_RETURN_IF_ERROR(CheckEach("capacities", parameters.capacities(), CheckPositive));
  std::map<double, int> first_firms;  // By capacity.
  const auto get_class = [&](int firm) {
    return first_firms.try_emplace(parameters.capacities(firm), firm).first->second;
  };
  const auto make_role = [&](int firm) {
    return Role{.actions = ActionSet::Box({0}, {parameters.capacities(firm)})};
  };
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles,
                          seating.Assign({parameters.costs_size(), "Firm", get_class, make_role}));
  return std::make_unique<Cournot>(parameters, std::move(roles));
}

}  // namespace hannan
