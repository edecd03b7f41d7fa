#pragma once

#include <memory>

#include "client/learners/rule.h"

namespace hannan {

// The vector step * direction, or with weights, step * weights[replica] * direction.
struct ScaledDirection {
  // Calls function(k, replica, component) for each component.
  template <class Function>
  void ForEachComponent(Function function) const {
    if (weights == nullptr) {
      return ForEachCell(direction, [*this, function](Index k, Index r) {
        function(k, r, step * direction(k, r));
      });
    }
    ForEachCell(direction, [*this, function](Index k, Index r) {
      function(k, r, step * ((*weights)[r] * direction(k, r)));
    });
  }

  double step;
  const Batch& direction;
  const Batch* weights = nullptr;
};

// A point x of a continuous set, with the regulariser h that defines its prox-mapping.
class MirrorMap {
 public:
  // Starts at the centre of the set's largest ball. Euclidean: h = |x|^2 / 2. Entropic: h is the
  // sum of s ln s over the slacks s of the set's inequalities.
  static std::unique_ptr<MirrorMap> Create(v1::Regularizer regularizer, const Seat& seat);
  virtual ~MirrorMap() = default;

  const Batch& point() const { return point_; }

  // Applies the prox-mapping: x becomes the x' that maximises <dual_step, x'> - D(x', x), where D
  // is the Bregman divergence of h.
  virtual void Step(const ScaledDirection& dual_step) = 0;

  // Copies the state of `other`, which must have the same dynamic type.
  virtual void CopyFrom(const MirrorMap& other) { point_ = other.point_; }

  // See Player::Report.
  virtual bool Report(Batch& out) const {
    out = point_;
    if (set_.uses_probabilities()) Log(out, out);
    return true;
  }

  // See Player::Declare.
  virtual void Declare(State& state) {
    state.Add("point", point_);
    state.OnLoad([this](const SavedState& /*loaded*/) { Project(set_, point_); });
  }

 protected:
  explicit MirrorMap(const Seat& seat)
      : set_(seat.actions), point_(Broadcast(LargestBall(set_).centre, seat.replicas.count)) {}

  ActionSet set_;
  Batch point_;
};

}  // namespace hannan
