// M2WU as in Abe, Ariu, Sakamoto, Toyoshima and Iwasaki, "Last-iterate convergence with full and
// noisy feedback in two-player zero-sum games":
//   play x = softmax(y), receive v, and set y += step(t) * (v + mutation * (reference - x) / x).
#include <cmath>

#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class M2wu final : public MixingPlayer {
 public:
  M2wu(const Seat& seat, Schedule step, double mutation, int refresh_every)
      : MixingPlayer(seat),
        step_(std::move(step)),
        mutation_(mutation),
        refresh_every_(refresh_every),
        scores_(MakeActionBatch(seat)),
        reference_(MakeActionBatch(seat, 1 / static_cast<double>(seat.actions.size))),
        age_(MakeReplicaBatch(seat)),
        arrived_(MakeReplicaBatch(seat, 1)),
        totals_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    if (const IndexBatch* source_rounds = feedback.source_rounds) {
      ForEach(arrived_.size(), [&](Index r) { arrived_[r] = (*source_rounds)[r] > 0 ? 1 : 0; });
      RecomputeStrategy(feedback.round);
    }
    const Batch& x = strategy();
    ForEachCell(x, [&, step = step_(feedback.round)](Index k, Index r) {
      const double mutation_term = (reference_(k, r) - x(k, r)) / Max(x(k, r), kMinProbability);
      scores_(k, r) += arrived_[r] * step * (feedback.values(k, r) + mutation_ * mutation_term);
    });
    if (refresh_every_ > 0) RefreshReference(feedback.round);
  }

  bool Report(Batch& out) const override {
    LogSoftmax(scores_, out);
    return true;
  }

  void Declare(State& state) override {
    state.Add("scores", scores_);
    AddNonNegative(state, "reference", reference_);
    AddNonNegative(state, "age", age_);
  }

 private:
  static constexpr double kMinProbability = 1e-100;  // Keeps the mutation term finite.

  void ComputeStrategy(int /*round*/, Batch& x) override { Softmax(scores_, x, totals_); }

  void RefreshReference(int round) {
    RecomputeStrategy(round);
    const Batch& x = strategy();
    Axpy(1, arrived_, age_);
    ForEachCell(x, [&](Index k, Index r) {
      reference_(k, r) = age_[r] >= refresh_every_ ? x(k, r) : reference_(k, r);
    });
    ForEach(age_.size(), [&](Index r) { age_[r] = age_[r] >= refresh_every_ ? 0 : age_[r]; });
  }

  Schedule step_;
  double mutation_;
  double refresh_every_;

  // State. `age_` counts the updates since the reference was set.
  Batch scores_, reference_, age_;

  // Scratch.
  Batch arrived_, totals_;
};

}  // namespace

template <>
PlayerOr Make(const v1::M2wu& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  HANNAN_ASSIGN_OR_RETURN(Schedule step, ReadStep(parameters, {0.1, 0.75}));
  const double mutation = parameters.has_mutation() ? parameters.mutation() : 0.1;
  if (std::isnan(mutation) || mutation < 0 || mutation > 1e30) {
    return PrependField("mutation", Invalid("must be from 0 to 1e30, not ", mutation));
  }
  if (parameters.refresh_every() < 0) {
    return PrependField(
        "refresh_every",
        Invalid("must be positive, or 0 to disable refreshing, not ", parameters.refresh_every()));
  }
  return std::make_unique<M2wu>(seat, std::move(step), mutation, parameters.refresh_every());
}

}  // namespace hannan
