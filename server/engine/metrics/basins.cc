#include "server/engine/metrics/basins.h"

#include "common/kernels/kernels.h"

namespace hannan {
namespace {

// Returns the player and component of each free coordinate of the strategies, stopping once there
// are more than two. A player's last probability follows from the others.
std::vector<std::pair<int, Index>> ListCoordinates(const Game& game) {
  std::vector<std::pair<int, Index>> coordinates;
  for (int i = 0; i < game.player_count() && coordinates.size() <= 2; ++i) {
    const ActionSet& set = game.role(i).actions;
    for (Index k = 0; k < set.size - (set.uses_probabilities() ? 1 : 0); ++k) {
      coordinates.emplace_back(i, k);
    }
  }
  return coordinates;
}

class BasinMetric final : public Metric {
 public:
  BasinMetric(const Game& game, Index replicas) : game_(game), starts_(2, replicas) {}

  void Add(const Round& round) override {
    for (Index cell = 0; round.number == 1 && cell < starts_.size(); ++cell) {
      starts_[cell] = GetCoordinate(round, cell / starts_.replicas(), cell % starts_.replicas());
    }
  }

  void Read(const Round& round, MetricWriter& out) const override {
    for (const Index c : {0, 1}) {
      const auto [player, k] = coordinates_[c];
      out.Write("start", player, k, [&](Index r) { return starts_(c, r); });
      out.SetTraits({.role = SeriesTraits::Role::kBasinStart});
      out.Write("end", player, k, [&](Index r) { return GetCoordinate(round, c, r); });
    }
  }

 private:
  double GetCoordinate(const Round& round, Index coordinate, Index r) const {
    const auto [player, k] = coordinates_[coordinate];
    const Actions& actions = round.actions[player];
    if (!actions.reported) return actions.Component(k, r);
    return game_.role(player).actions.uses_probabilities() ? Exp(actions.report(k, r))
                                                           : actions.report(k, r);
  }

  const Game& game_;
  std::vector<std::pair<int, Index>> coordinates_ = ListCoordinates(game_);
  Batch starts_;
};

}  // namespace

bool HasBasins(const Game& game) {
  return !game.has_contexts() && !game.has_groups() && ListCoordinates(game).size() == 2;
}

std::unique_ptr<Metric> NewBasinMetric(const Game& game, Index replicas) {
  return std::make_unique<BasinMetric>(game, replicas);
}

}  // namespace hannan
