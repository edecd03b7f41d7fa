// No swap regret, as in Blum and Mansour, "From external to internal regret". There is one Hedge
// for each action a, with strategy softmax(step(t) * S_a). Play the x that is stationary for the
// Markov chain with those rows, receive v, and set S_a += x_a * v.
#include <cmath>

#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

// Writes the stationary distribution to x, by the elimination of Grassmann, Taksar and Heyman,
// which has no subtraction and therefore no cancellation error. chain[a](b, replica) is the
// transition probability from a to b. Overwrites `chain` and `exit_probability`.
void ComputeStationaryDistribution(std::vector<Batch>& chain, Batch& x, Batch& exit_probability) {
  const Index replicas = x.replicas();
  for (Index n = x.rows() - 1; n > 0; --n) {
    const Batch& last_row = chain[n];
    exit_probability.Fill(1e-200);  // Keeps the chain irreducible after an underflow.
    for (Index b = 0; b < n; ++b) {
      ForEach(replicas, [&, b](Index r) { exit_probability[r] += last_row(b, r); });
    }
    for (Index a = 0; a < n; ++a) {
      Batch& row = chain[a];
      ForEach(replicas, [&, n](Index r) { row(n, r) /= exit_probability[r]; });
      for (Index b = 0; b < n; ++b) {
        ForEach(replicas, [&, n, b](Index r) { row(b, r) += row(n, r) * last_row(b, r); });
      }
    }
  }
  x.Fill(0);
  std::ranges::fill(x.row(0), 1);
  for (Index n = 1; n < x.rows(); ++n) {
    for (Index a = 0; a < n; ++a) {
      ForEach(replicas, [&, n, a, &row = chain[a]](Index r) { x(n, r) += x(a, r) * row(n, r); });
    }
    Normalize(x, exit_probability);
  }
}

class SwapHedge final : public MixingPlayer {
 public:
  SwapHedge(const Seat& seat, Schedule step)
      : MixingPlayer(seat),
        step_(std::move(step)),
        strategies_(seat, seat.actions.size),
        sums_(seat.actions.size, MakeActionBatch(seat)),
        chain_(sums_),
        scratch_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const Batch& x = strategies_.Recall(feedback, strategy());
    for (Index a = 0; a < x.rows(); ++a) {
      ForEachCell(x, [&, a, &sum = sums_[a]](Index k, Index r) {
        sum(k, r) += x(a, r) * feedback.values(k, r);
      });
    }
  }

  LearnerCapabilities GetCapabilities() override {
    return {.extra_bytes_per_replica = 16 * std::pow(sums_.size(), 2)};
  }

  void Declare(State& state) override {
    for (Batch& sums : sums_) state.Add("sums", sums);
  }

 private:
  void ComputeStrategy(int round, Batch& x) override {
    for (std::size_t a = 0; a < sums_.size(); ++a) {
      Batch& row = chain_[a];
      ForEach(row.size(),
              [&row, &sum = sums_[a], step = step_(round)](Index i) { row[i] = step * sum[i]; });
      Softmax(row, row, scratch_);
    }
    ComputeStationaryDistribution(chain_, x, scratch_);
  }

  Schedule step_;
  History<double> strategies_;
  std::vector<Batch> sums_, chain_;
  Batch scratch_;
};

}  // namespace

template <>
PlayerOr Make(const v1::SwapHedge& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  const auto action_count = static_cast<double>(seat.actions.size);
  if (action_count > 1000) {
    return absl::UnimplementedError(absl::StrCat(
        "needs at most 1,000 actions, because its time is cubic in their number, but player ",
        seat.player, " has ", seat.actions.size));
  }
  HANNAN_ASSIGN_OR_RETURN(
      Schedule step,
      ReadStep(parameters, {std::sqrt(action_count * Log(Max(action_count, 2))), 0.5}));
  return std::make_unique<SwapHedge>(seat, std::move(step));
}

}  // namespace hannan
