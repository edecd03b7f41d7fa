#include "client/learners/mirror_map.h"

namespace hannan {
namespace {

class EuclideanMap final : public MirrorMap {
 public:
  explicit EuclideanMap(const Seat& seat) : MirrorMap(seat) {}

  void Step(const ScaledDirection& dual_step) override {
    if (set_.kind == ActionSet::Kind::kBox) {  // Steps and projects in one pass.
      return dual_step.ForEachComponent([this](Index k, Index r, double delta) {
        point_(k, r) = Clamp(point_(k, r) + delta, set_.lower[k], set_.upper[k]);
      });
    }
    dual_step.ForEachComponent([this](Index k, Index r, double delta) { point_(k, r) += delta; });
    Project(set_, point_);
  }
};

// The entropic maps store the gradient of h, so a component can recover after it underflows to 0.

double ClampedLog(double slack) { return Log(Max(slack, 1e-300)); }

// x = lower + (upper - lower) / (1 + exp(-y)).
class EntropicBox final : public MirrorMap {
 public:
  explicit EntropicBox(const Seat& seat) : MirrorMap(seat), minus_y_(MakeActionBatch(seat)) {}

  void Step(const ScaledDirection& dual_step) override {
    dual_step.ForEachComponent([this](Index k, Index r, double delta) { minus_y_(k, r) -= delta; });
    Exp(minus_y_, point_);
    ForEachCell(point_, [&](Index k, Index r) {
      const double width = set_.upper[k] - set_.lower[k];
      point_(k, r) = Min(set_.lower[k] + width / (1 + point_(k, r)), set_.upper[k]);
    });
  }

  void CopyFrom(const MirrorMap& other) override {
    MirrorMap::CopyFrom(other);
    minus_y_ = static_cast<const EntropicBox&>(other).minus_y_;
  }

  void Declare(State& state) override {
    MirrorMap::Declare(state);
    state.Add("minus_scores", minus_y_);
    state.OnLoad([this](const SavedState& loaded) {
      if (!FindArray(loaded, "minus_scores")) {
        ForEachCell(point_, [&](Index k, Index r) {
          minus_y_(k, r) =
              ClampedLog(set_.upper[k] - point_(k, r)) - ClampedLog(point_(k, r) - set_.lower[k]);
        });
      }
      Step({0, Batch(set_.size, point_.replicas())});
    });
  }

 private:
  Batch minus_y_;
};

// x = total * softmax(y), where a budget has one more score, for the part left unspent.
class EntropicSimplex final : public MirrorMap {
 public:
  explicit EntropicSimplex(const Seat& seat)
      : MirrorMap(seat),
        scores_(set_.size + (set_.kind == ActionSet::Kind::kBudget ? 1 : 0), seat.replicas.count),
        shares_(scores_),
        totals_(MakeReplicaBatch(seat)) {
    if (set_.kind != ActionSet::Kind::kBudget) return;
    // At the ball's centre, what is unspent is sqrt(size) times each component.
    std::ranges::fill(scores_.row(set_.size), Log(static_cast<double>(set_.size)) / 2);
  }

  void Step(const ScaledDirection& dual_step) override {
    dual_step.ForEachComponent([this](Index k, Index r, double delta) { scores_(k, r) += delta; });
    Softmax(scores_, shares_, totals_);
    ForEach(point_.size(), [&](Index i) { point_[i] = set_.total * shares_[i]; });
  }

  bool Report(Batch& out) const override {
    if (!set_.uses_probabilities()) return MirrorMap::Report(out);
    LogSoftmax(scores_, out);
    return true;
  }

  void CopyFrom(const MirrorMap& other) override {
    MirrorMap::CopyFrom(other);
    scores_ = static_cast<const EntropicSimplex&>(other).scores_;
  }

  void Declare(State& state) override {
    MirrorMap::Declare(state);
    state.Add("scores", scores_);
    state.OnLoad([this](const SavedState& loaded) {
      if (!FindArray(loaded, "scores")) {
        SumRows(point_, totals_);
        ForEachCell(scores_, [&](Index k, Index r) {
          scores_(k, r) = ClampedLog(k < set_.size ? point_(k, r) : set_.total - totals_[r]);
        });
      }
      Step({0, Batch(set_.size, point_.replicas())});
    });
  }

 private:
  Batch scores_, shares_, totals_;
};

}  // namespace

std::unique_ptr<MirrorMap> MirrorMap::Create(v1::Regularizer regularizer, const Seat& seat) {
  if (regularizer != v1::REGULARIZER_ENTROPIC) return std::make_unique<EuclideanMap>(seat);
  if (seat.actions.kind == ActionSet::Kind::kBox) return std::make_unique<EntropicBox>(seat);
  return std::make_unique<EntropicSimplex>(seat);
}

}  // namespace hannan
