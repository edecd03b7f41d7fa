// A Hannan agent on the C++ SDK, which speaks the protocol, rejoins and catches up.
#include "client/sdk/agent.h"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "common/history.h"
#include "common/random.h"
#include "common/rows.h"

namespace {

using hannan::ActionSet;
using hannan::Index;

// Projected gradient ascent. With finite actions it ascends a mixed strategy, and draws from that.
// Each level of a context has a point of its own.
class GradientAscent final : public hannan::Player {
 public:
  explicit GradientAscent(const hannan::Seat& seat)
      : finite_(seat.actions.finite()),
        set_(finite_ ? ActionSet::Simplex(seat.actions.size) : seat.actions),
        x_(hannan::Broadcast(hannan::LargestBall(set_).centre, seat.replicas.count)),
        draws_(seat.key, hannan::Purpose::kAction, 1, seat.replicas),
        bank_(hannan::StateOf(*this), std::max<Index>(seat.context.count(), 1), x_.replicas()),
        levels_(1, x_.replicas()),
        past_levels_(seat, 1) {}

  void Declare(hannan::State& state) override { state.Add("x", x_); }

  void See(const hannan::Context& context) override {
    levels_ = context.indices;
    bank_.Switch(levels_);
  }

  void Act(int round, hannan::Actions& actions) override {
    if (!finite_) {
      actions.points = x_;
      return;
    }
    const double* uniform = draws_.At(round);
    for (Index r = 0; r < x_.replicas(); ++r) {
      int k = 0;
      for (double sum = x_(0, r); sum < uniform[r] && k + 1 < x_.rows();) sum += x_(++k, r);
      actions.indices[r] = k;
    }
  }

  // A late gradient moves the point of its own round's level. A lost one is 0, and moves nothing.
  void Observe(const hannan::Actions& /*played*/, const hannan::Feedback& feedback) override {
    bank_.Switch(past_levels_.Recall(feedback, levels_));
    hannan::Axpy(1 / std::sqrt(feedback.round), feedback.values, x_);
    hannan::Project(set_, x_);
  }

 private:
  bool finite_;
  ActionSet set_;
  hannan::Batch x_;  // x_(k, r) is component k in replica r.
  hannan::UniformStream draws_;
  hannan::StateBank bank_;  // Keeps every level's point, and puts the ones asked for into x_.
  hannan::IndexBatch levels_;
  hannan::History<std::int32_t> past_levels_;
};

absl::StatusOr<std::unique_ptr<hannan::Player>> MakePlayer(
    const hannan::Seat& seat, const hannan::v1::Learner& /*suggested*/) {
  if (seat.feedback != hannan::FeedbackKind::kVector) {
    return absl::UnimplementedError("needs vector feedback");
  }
  if (!seat.context.empty() && seat.context.count() == 0) {
    return absl::UnimplementedError("needs levels in its context");
  }
  return std::make_unique<GradientAscent>(seat);
}

}  // namespace

int main() {
  const absl::Status status =
      hannan::Play({.name = "cpp-gradient-ascent", .reads_context = true}, MakePlayer);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
