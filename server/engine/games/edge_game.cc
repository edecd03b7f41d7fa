// A symmetric finite game on each edge of a graph. With the payoff matrix A, action k earns player
// i the sum over its neighbours j of w_ij A[k][a_j].
#include <array>
#include <bit>
#include <ranges>

#include "server/engine/games/network.h"

namespace hannan {
namespace {

// Without weights, the sum depends only on how many neighbours play each action. If those counts
// fit into the fields of one integer, an edge costs a single addition, whatever the number of
// actions.
class EdgeGameEvaluator final : public Evaluator {
 public:
  EdgeGameEvaluator(const Game& game, const ReplicaBlock& block, const Table& table, int field_bits)
      : Evaluator(game, block),
        graph_(*game.graph()),
        matrix_(table.rows(0)),
        field_bits_(field_bits) {
    if (!packs_counts()) {
      actions_ = IndexBatch(player_count(), replica_count());
    } else if (replica_count() == 1) {
      shifts_.resize(player_count());
    } else {
      codes_ = BasicBatch<std::uint64_t>(player_count(), replica_count());
    }
    for (int seat = 0; seat < seat_count(); ++seat) {
      for (const MemberRange& range : SplitMembers(game, seat, replica_count())) GetScratch(range);
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    StoreActions(inputs);
    ForEachMemberRange([&](const MemberRange& range) {
      Outcome& outcome = outputs.outcomes[range.seat];
      packs_counts() ? WriteVectorsFromCounts(range, outcome.vector)
                     : WriteVectorsByArc(range, outcome.vector);
      const IndexBatch& played = inputs.actions[range.seat].indices;
      const Index first = range.first * replica_count();
      for (Index lane = first; lane < first + range.count * replica_count(); ++lane) {
        outcome.payoff[lane] = outcome.vector(played[lane], lane);
      }
    });
  }

 private:
  struct Scratch {
    std::vector<std::uint64_t> running_sums;   // For each arc.
    std::vector<std::uint64_t> packed_counts;  // For each lane.
    std::vector<double> values;                // For each lane, or for each action.
  };

  bool packs_counts() const { return field_bits_ > 0; }

  // Returns the calling thread's buffers, large enough for `range`.
  Scratch& GetScratch(const MemberRange& range) const {
    thread_local Scratch scratch;
    const auto grow = [](auto& buffer, Index size) {
      buffer.resize(std::max(std::ssize(buffer), size));
    };
    const Index* const offsets = &graph_.offsets()[game().GetFirstRow(range.seat) + range.first];
    if (!shifts_.empty()) grow(scratch.running_sums, offsets[range.count] - offsets[0] + 1);
    grow(scratch.packed_counts, range.count * replica_count());
    grow(scratch.values, std::max(range.count * replica_count(), game().role(0).actions.size));
    return scratch;
  }

  void StoreActions(const RoundInputs& inputs) {
    const Index n = replica_count();
    ForEachMemberRange([&](const MemberRange& range) {
      const std::int32_t* const played = &inputs.actions[range.seat].indices[range.first * n];
      const Index cell = (game().GetFirstRow(range.seat) + range.first) * n;
      const int bits = field_bits_;
      if (!packs_counts()) {
        std::copy_n(played, range.count * n, &actions_[cell]);
      } else if (n == 1) {
        ForEach(range.count, [=, shifts = &shifts_[cell]](Index i) {
          shifts[i] = static_cast<std::uint8_t>(played[i] * bits);
        });
      } else {
        ForEach(range.count * n, [=, codes = &codes_[cell]](Index i) {
          codes[i] = std::uint64_t{1} << static_cast<std::uint64_t>(played[i] * bits);
        });
      }
    });
  }

  // Writes the packed counts of each lane of the nodes from `node` on.
  void CountNeighbors(Index node, Index node_count, Scratch& scratch) const {
    std::uint64_t* const counts = scratch.packed_counts.data();
    const Index* const offsets = &graph_.offsets()[node];
    const std::int32_t* const targets = graph_.targets().data();
    const Index n = replica_count();
    if (n > 1) {
      return RunVectorized(n, [=, codes = codes_.data()] {
        std::fill_n(counts, node_count * n, 0);
        for (Index m = 0; m < node_count; ++m) {
          for (Index arc = offsets[m]; arc < offsets[m + 1]; ++arc) {
            HANNAN_INDEPENDENT
            for (Index r = 0; r < n; ++r) counts[m * n + r] += codes[targets[arc] * n + r];
          }
        }
      });
    }
    // A loop for each node would mispredict its end. This one takes differences of a running sum,
    // which are right even though the sum wraps around.
    const Index arc_count = offsets[node_count] - offsets[0];
    std::uint64_t* const sums = scratch.running_sums.data();
    const std::int32_t* const neighbors = targets + offsets[0];
    const std::uint8_t* const shifts = shifts_.data();
    std::uint64_t sum = 0;
#pragma GCC unroll 4
    for (Index a = 0; a < arc_count; ++a) sums[a + 1] = sum += kFieldUnits[shifts[neighbors[a]]];
    for (Index m = 0; m < node_count; ++m) {
      counts[m] = sums[offsets[m + 1] - offsets[0]] - sums[offsets[m] - offsets[0]];
    }
  }

  void WriteVectorsFromCounts(const MemberRange& range, Batch& v) const {
    const Index lane_count = range.count * replica_count();
    Scratch& scratch = GetScratch(range);
    CountNeighbors(game().GetFirstRow(range.seat) + range.first, range.count, scratch);
    const std::uint64_t mask = (std::uint64_t{1} << field_bits_) - 1;
    for (Index b = 0; b < v.rows(); ++b) {
      ForEach(lane_count, [mask, shift = b * field_bits_, fields = scratch.packed_counts.data(),
                           out = scratch.values.data()](Index i) {
        out[i] = static_cast<std::int32_t>(fields[i] >> shift & mask);
      });
      ForEachRow(
          v.rows(), lane_count,
          [b, stride = v.replicas(), cells = &v(0, range.first * replica_count()),
           column = &matrix_[b * v.rows()], count = scratch.values.data()](Index k, Index i) {
            cells[k * stride + i] = (b == 0 ? 0 : cells[k * stride + i]) + column[k] * count[i];
          });
    }
  }

  void WriteVectorsByArc(const MemberRange& range, Batch& v) const {
    const Index n = replica_count();
    const std::span sums = std::span(GetScratch(range).values).first(v.rows());
    for (Index member = range.first; member < range.first + range.count; ++member) {
      for (Index r = 0; r < n; ++r) {
        std::ranges::fill(sums, 0);
        graph_.ForEachNeighbor(game().GetFirstRow(range.seat) + member,
                               [&, out = sums.data()](int neighbor, double weight) {
                                 const double* const column =
                                     &matrix_[actions_(neighbor, r) * v.rows()];
                                 for (Index k = 0; k < v.rows(); ++k) out[k] += weight * column[k];
                               });
        for (Index k = 0; k < v.rows(); ++k) v(k, member * n + r) = sums[k];
      }
    }
  }

  // Entry s is 1 << s. The lookup is faster than a shift by a variable.
  static constexpr std::array<std::uint64_t, 64> kFieldUnits = [] {
    std::array<std::uint64_t, 64> units{};
    for (std::size_t s = 0; s < units.size(); ++s) units[s] = std::uint64_t{1} << s;
    return units;
  }();

  const Graph& graph_;
  std::span<const double> matrix_;  // A[k][b] is at b * action count + k.
  int field_bits_;                  // 0 unless the counts are packed.
  // One of these holds every player's action: as its index, as the position of its field, or as a
  // count of 1 in that field.
  IndexBatch actions_;
  std::vector<std::uint8_t> shifts_;
  BasicBatch<std::uint64_t> codes_;
};

class EdgeGame final : public NetworkGame {
 public:
  EdgeGame(std::shared_ptr<const Table> table, std::vector<Role> roles, NetworkNodes nodes)
      : NetworkGame(table->title(), std::move(roles), std::move(nodes)),
        edge_table_(std::move(table)) {
    const int bits = std::bit_width(static_cast<std::uint64_t>(graph()->GetMaxDegree()));
    if (!graph()->weighted() && bits * edge_table_->action_count(0) <= 64) field_bits_ = bits;
  }

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<EdgeGameEvaluator>(*this, block, *edge_table_, field_bits_);
  }

  const Game* edge_game() const override { return &edge_game_; }

  // Each neighbour can choose the action that is worst for the player's own.
  double GetWorstPayoff(int seat) const override {
    const Index size = edge_table_->action_count(0);
    double worst = HUGE_VAL;
    for (Index k = 0; k < size; ++k) {
      const auto [low, high] =
          std::ranges::minmax(edge_table_->rows(0).subspan(k) | std::views::stride(size));
      worst = Min(worst, MinimizeArcSum(seat, [&](double weight) {
                    return Min(weight * low, weight * high);
                  }));
    }
    return worst;
  }

 private:
  std::shared_ptr<const Table> edge_table_;
  TableGame edge_game_{edge_table_};
  int field_bits_ = 0;
};

}  // namespace

std::unique_ptr<Game> NewEdgeGame(std::shared_ptr<const Table> table, std::vector<Role> roles,
                                  NetworkNodes nodes) {
  return std::make_unique<EdgeGame>(std::move(table), std::move(roles), std::move(nodes));
}

}  // namespace hannan
