// The baselines `constant` and `uniform`, which ignore feedback.
#include "client/learners/rule.h"
#include "common/uniform_action_sampler.h"

namespace hannan {
namespace {

class Constant final : public Player {
 public:
  Constant(const ActionSet& set, Actions actions)
      : uses_probabilities_(set.uses_probabilities()), actions_(std::move(actions)) {}

  LearnerCapabilities GetCapabilities() override {
    return {.handles_context = true, .reacts_when_frozen = true};
  }

  void Act(int /*round*/, Actions& actions) override {
    actions.indices = actions_.indices;
    actions.points = actions_.points;
  }
  void Observe(const Actions& /*played*/, const Feedback& /*feedback*/) override {}

  bool Report(Batch& out) const override {
    for (Index k = 0; k < out.rows(); ++k) {
      for (Index r = 0; r < out.replicas(); ++r) out(k, r) = actions_.Component(k, r);
    }
    if (uses_probabilities_) Log(out, out);
    return true;
  }

 private:
  bool uses_probabilities_;
  Actions actions_;
};

class UniformPlay final : public Player {
 public:
  explicit UniformPlay(const Seat& seat)
      : set_(seat.actions), sampler_(seat.actions, seat.keys(), Purpose::kAction, seat.replicas) {}

  LearnerCapabilities GetCapabilities() override {
    return {.handles_context = true, .reacts_when_frozen = true};
  }

  void Act(int round, Actions& actions) override { sampler_.At(round, actions); }
  void Observe(const Actions& /*played*/, const Feedback& /*feedback*/) override {}

  // Reports the mean action.
  bool Report(Batch& out) const override {
    const auto size = static_cast<double>(set_.size);
    if (set_.kind != ActionSet::Kind::kBox) {
      out.Fill(set_.uses_probabilities() ? -Log(size) : set_.total / (size + 1));
      return true;
    }
    for (Index k = 0; k < set_.size; ++k) {
      std::ranges::fill(out.row(k), std::midpoint(set_.lower[k], set_.upper[k]));
    }
    return true;
  }

 private:
  ActionSet set_;
  UniformActionSampler sampler_;
};

}  // namespace

template <>
PlayerOr Make(const v1::Constant& parameters, const Seat& seat) {
  const ActionSet& set = seat.actions;
  Actions actions(set, seat.replicas.count);
  if (set.finite()) {
    if (!parameters.point().empty()) {
      return PrependField("point", Invalid("is for continuous actions; give `action`"));
    }
    HANNAN_RETURN_IF_ERROR(CheckRange("action", parameters.action(), 0, set.size - 1));
    actions.indices.Fill(parameters.action());
  } else {
    if (parameters.action() != 0) {
      return PrependField("action", Invalid("is for finite actions; give `point`"));
    }
    std::vector<double> point(parameters.point().begin(), parameters.point().end());
    if (point.empty()) point = LargestBall(set).centre;
    HANNAN_RETURN_IF_ERROR(CheckLength("point", std::ssize(point), set.size, "component"));
    actions.points = Broadcast(point, seat.replicas.count);
    HANNAN_RETURN_IF_ERROR(PrependField("point", CheckFeasible(set, actions)));
  }
  return std::make_unique<Constant>(set, std::move(actions));
}

template <>
PlayerOr Make(const v1::UniformPlay& /*parameters*/, const Seat& seat) {
  return std::make_unique<UniformPlay>(seat);
}

}  // namespace hannan
