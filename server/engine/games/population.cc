// Random matching: in every round, the players are divided uniformly at random into matches of one
// finite game. Either one population supplies every role, or each role has its own.
#include "common/kernels/kernels.h"
#include "common/random.h"
#include "common/rows.h"
#include "common/text.h"
#include "server/engine/games/matched_game.h"

namespace hannan {
namespace {

constexpr int kMaxMatchedRoles = 64;

struct MatchingRules {
  // A single population's game is symmetric, so every player is paid from the table of role 0.
  int GetTableRole(int role) const { return is_single ? 0 : role; }
  // Returns the change in the index into the role's Table::rows when the action of `other` rises
  // by 1.
  Index GetStride(int role, int other) const {
    if (other == role) return 0;
    return table->GetRowStride(GetTableRole(role), is_single && other < role ? other + 1 : other);
  }

  std::shared_ptr<const Table> table;
  int role_count;
  int match_count;
  bool is_single;
};

// nash_gap: the sum over players of the gain from a best response to partners that are drawn from
// the other players, without replacement.
class PopulationGap final : public Metric {
 public:
  PopulationGap(const Game& game, const MatchingRules& rules) : game_(game), rules_(rules) {}

  void Read(const Round& round, MetricWriter& out) const override {
    std::vector<Batch> counts;
    for (int p = 0; p < (rules_.is_single ? 1 : rules_.role_count); ++p) {
      counts.emplace_back(rules_.table->action_count(p), round.replica_count());
    }
    for (int seat = 0; seat < game_.seat_count(); ++seat) {
      CountActions(round.actions[seat].indices, counts[game_.role(seat).payoff_role]);
    }
    out.Write("nash_gap", kWholeGame, [&](Index r) {
      double gap = 0;
      for (int role = 0; role < std::ssize(counts); ++role) {
        for (Index action = 0; action < counts[role].rows(); ++action) {
          const double count = counts[role](action, r);
          if (count == 0) continue;
          std::vector<double> expected(counts[role].rows());
          --counts[role](action, r);
          AddExpectedPayoffs({role, r, counts, expected}, 0, 0, 1);
          ++counts[role](action, r);
          gap += count * (std::ranges::max(expected) - expected[action]);
        }
      }
      return gap;
    });
  }

 private:
  struct Expectation {
    int role;
    Index replica;
    std::vector<Batch>& counts;  // For each population, the actions of the players not yet drawn.
    std::vector<double>& payoffs;
  };

  // Draws the partners from role `other` on. `offset` and `probability` describe the earlier ones.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is at most kMaxMatchedRoles.
  void AddExpectedPayoffs(const Expectation& expectation, int other, Index offset,
                          double probability) const {
    if (other == expectation.role) ++other;
    if (other == rules_.role_count) {
      const auto row = rules_.table->rows(expectation.role).subspan(offset);
      for (std::size_t k = 0; k < expectation.payoffs.size(); ++k) {
        expectation.payoffs[k] += probability * row[k];
      }
      return;
    }
    Batch& counts = expectation.counts[rules_.GetTableRole(other)];
    const double remaining = rules_.is_single ? game_.player_count() - other : rules_.match_count;
    for (Index action = 0; action < counts.rows(); ++action) {
      double& count = counts(action, expectation.replica);
      if (count == 0) continue;
      const double share = count-- / remaining;
      AddExpectedPayoffs(expectation, other + 1,
                         offset + action * rules_.GetStride(expectation.role, other),
                         probability * share);
      ++count;
    }
  }

  const Game& game_;
  const MatchingRules& rules_;
};

// Arrays over all players are [player][replica]; each seat's players are consecutive.
class PopulationEvaluator final : public Evaluator {
 public:
  PopulationEvaluator(const Game& game, const ReplicaBlock& block, const MatchingRules& rules)
      : Evaluator(game, block),
        rules_(rules),
        draws_(block.key, Purpose::kMatching, player_count(), block.replicas) {
    for (int role = 0; role < rules.role_count; ++role) {
      for (int other = 0; other < rules.role_count; ++other) {
        strides_.push_back(static_cast<std::int32_t>(rules.GetStride(role, other)));
      }
    }
    for (int seat = 0; seat < seat_count(); ++seat) {
      seat_offsets_.emplace_back(1, lane_count(seat))
          .UseExternalStorage(&offsets_(game.GetFirstRow(seat), 0));
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    for (int seat = 0; seat < seat_count(); ++seat) {
      std::ranges::copy(inputs.actions[seat].indices.cells(),
                        &actions_(game().GetFirstRow(seat), 0));
    }
    DrawMatches(inputs.number);
    ComputeOffsets();
    RunTasks(block().thread_pool, seat_count(), [&](Index seat) {
      const int role = game().roles()[seat].payoff_role;
      Outcome& outcome = outputs.outcomes[seat];
      GatherRows(rules_.table->rows(role).data(), seat_offsets_[seat], outcome.vector);
      SelectRows(outcome.vector, inputs.actions[seat].indices, outcome.payoff);
    });
    if (block().reveals_actions) WriteProfiles(outputs);
  }

  void AddMetrics(Metrics& out) const override {
    out.push_back(std::make_unique<PopulationGap>(game(), rules_));
  }

 private:
  // Shuffles each population by the inside-out form of Fisher and Yates.
  void DrawMatches(int round) {
    const Index n = replica_count();
    const Index size = rules_.is_single ? player_count() : rules_.match_count;
    const double* const uniform = draws_.At(round);
    for (Index first = 0; first < player_count(); first += size) {
      for (Index player = first; player < first + size; ++player) {
        const auto choice_count = static_cast<double>(player - first + 1);
        for (Index r = 0; r < n; ++r) {
          const Index slot = first + static_cast<Index>(uniform[player * n + r] * choice_count);
          slots_(player, r) = slots_(slot, r);
          slots_(slot, r) = player * n + r;
        }
      }
    }
  }

  // Finds each player's payoff vector in the table, from its partners' actions.
  void ComputeOffsets() {
    const Index count = rules_.match_count * replica_count();
    for (Index i = 0; i < slots_.size(); ++i) slot_actions_[i] = actions_[slots_[i]];
    for (int role = 0; role < rules_.role_count; ++role) {
      role_offsets_.Fill(0);
      for (int other = 0; other < rules_.role_count; ++other) {
        if (other == role) continue;
        ForEach(count,
                [offsets = role_offsets_.data(), actions = slot_actions_.data() + other * count,
                 stride = strides_[role * rules_.role_count + other]](Index i) {
                  offsets[i] += stride * actions[i];
                });
      }
      for (Index i = 0; i < count; ++i) offsets_[slots_[role * count + i]] = role_offsets_[i];
    }
  }

  // A player finds its own action at its seat's profile_index, and its partners' in the order of
  // roles.
  void WriteProfiles(RoundOutputs& outputs) const {
    const Index n = replica_count();
    const Index count = rules_.match_count * n;
    for (int role = 0; role < rules_.role_count; ++role) {
      for (Index i = 0; i < count; ++i) {
        const Index cell = slots_[role * count + i];
        const int seat = game().positions()[cell / n].seat;
        const Index lane = cell - game().GetFirstRow(seat) * n;
        const int own_index = *game().role(seat).profile_index;
        int other = 0;
        for (int index = 0; index < rules_.role_count; ++index) {
          if (other == role) ++other;
          const int source = index == own_index ? role : other++;
          outputs.match_profiles[seat][index].indices[lane] = slot_actions_[source * count + i];
        }
      }
    }
  }

  const MatchingRules& rules_;
  UniformStream draws_;
  std::vector<std::int32_t> strides_;  // MatchingRules::GetStride, as [role][other].
  IndexBatch actions_{player_count(), replica_count()};
  IndexBatch offsets_ = actions_;         // Where each player's vector starts in Table::rows.
  std::vector<IndexBatch> seat_offsets_;  // Views of offsets_.
  // Row role * match_count + match has the cell of the player in that role, and its action.
  BasicBatch<Index> slots_{player_count(), replica_count()};
  IndexBatch slot_actions_ = actions_;
  IndexBatch role_offsets_{rules_.match_count, replica_count()};
};

class Population final : public Game {
 public:
  Population(std::unique_ptr<TableGame> matched_game, MatchingRules rules, std::vector<Role> roles)
      : Game(matched_game->title() + " in a population", std::move(roles),
             {.fixed = false, .best_responses = false, .prefers_single_replicas = true}),
        matched_game_(std::move(matched_game)),
        rules_(std::move(rules)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<PopulationEvaluator>(*this, block, rules_);
  }
  double GetWorstPayoff(int seat) const override {
    return matched_game_->GetWorstPayoff(role(seat).payoff_role);
  }
  const Game* matched_game() const override { return matched_game_.get(); }

 private:
  std::unique_ptr<TableGame> matched_game_;
  MatchingRules rules_;
};

// Returns the number of matches in a round.
absl::StatusOr<int> CountMatches(const v1::Population& parameters, const Table& table) {
  const int role_count = table.player_count();
  if (parameters.has_size() == !parameters.sizes().empty()) {
    return Invalid(
        "needs either `size`, for one population, or `sizes`, with a population for each role");
  }
  if (parameters.has_size()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("size", parameters.size(), role_count, limits::kMaxPlayers));
    if (const int remainder = parameters.size() % role_count; remainder != 0) {
      return PrependField(
          "size", Invalid("is ", parameters.size(), ", which cannot be divided into matches of ",
                          role_count, "; use ", parameters.size() - remainder, " or ",
                          parameters.size() - remainder + role_count));
    }
    if (const absl::Status status = CheckSymmetric(table); !status.ok()) {
      return PrependField(
          "game", Invalid(status.message(), "; give each role its own population with `sizes`"));
    }
    return parameters.size() / role_count;
  }
  HANNAN_RETURN_IF_ERROR(
      CheckLength("sizes", parameters.sizes_size(), role_count, "role of `game`"));
  const int max_size = limits::kMaxPlayers / role_count;
  HANNAN_RETURN_IF_ERROR(CheckRange("sizes[0]", parameters.sizes(0), 1, max_size));
  for (int role = 1; role < role_count; ++role) {
    if (parameters.sizes(role) == parameters.sizes(0)) continue;
    return PrependField(MakeElementPath("sizes", role),
                        Invalid("is ", parameters.sizes(role), ", but must equal the first size, ",
                                parameters.sizes(0), ", so that every player has a match"));
  }
  return parameters.sizes(0);
}

}  // namespace

GameOr MakePopulation(const v1::Population& parameters, const GameFiles& files,
                      const FormatOptions& format, const Seating& seating) {
  HANNAN_ASSIGN_OR_RETURN(auto game,
                          PrependField("game", MakeMatchedGame(parameters.game(), files, format)));
  const int role_count = game->player_count();
  if (role_count < 2 || role_count > kMaxMatchedRoles) {
    return PrependField("game",
                        Invalid("must have 2 to ", kMaxMatchedRoles, " players, not ", role_count));
  }
  HANNAN_ASSIGN_OR_RETURN(const int match_count, CountMatches(parameters, *game->table()));
  MatchingRules rules{game->table(), role_count, match_count, parameters.has_size()};
  const auto get_class = [&](int player) { return rules.GetTableRole(player / match_count); };
  const auto make_role = [&](int player) {
    const Role& matched = game->role(get_class(player));
    return Role{.actions = matched.actions,
                .labels = matched.labels,
                .grid_values = matched.grid_values,
                .payoff_role = get_class(player)};
  };
  HANNAN_ASSIGN_OR_RETURN(
      std::vector<Role> roles,
      seating.Assign({role_count * match_count, "Player", get_class, make_role}));
  // With a seat for each role, a seat's index in a profile is its own number, as in other games.
  for (int seat = 0; seat < std::ssize(roles); ++seat) {
    roles[seat].profile_index = rules.is_single ? seat % role_count : roles[seat].payoff_role;
  }
  return std::make_unique<Population>(std::move(game), std::move(rules), std::move(roles));
}

}  // namespace hannan
