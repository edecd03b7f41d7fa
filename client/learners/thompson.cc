// Thompson sampling for normal payoffs, with a flat prior: play the highest
//   mean_k + sigma * Z_k / sqrt(n_k),
// where action k has had n_k payoffs and Z is standard normal. If sigma is not given, its square is
// the pooled variance within actions, with the variance between their means as one more sample.
// That sample keeps it exploring when the first payoffs of each action happen to agree.
#include <cmath>

#include "client/learners/index_player.h"

namespace hannan {
namespace {

class Thompson final : public IndexPlayer {
 public:
  Thompson(const Seat& seat, std::optional<double> sigma)
      : IndexPlayer(seat),
        has_known_variance_(sigma.has_value()),
        normals_(seat.keys(), Purpose::kDirection, seat.actions.size, seat.replicas),
        variance_(MakeReplicaBatch(seat, sigma ? *sigma * *sigma : 0)),
        sum_of_means_(MakeReplicaBatch(seat)),
        total_count_(sum_of_means_) {}

  // The probability that an action draws the highest index has no closed form.
  bool Report(Batch& out) const override { return frozen() && IndexPlayer::Report(out); }

 private:
  void ComputeExploringStrategy(int round, Batch& x) override {
    if (!has_known_variance_) EstimateVariance();
    ForEachCell(x, [&, z = normals_.At(round), replicas = x.replicas()](Index k, Index r) {
      const double deviation = std::sqrt(DivideOrZero(variance_[r], counts()(k, r)));
      x(k, r) = means()(k, r) + deviation * z[k * replicas + r];
    });
    ConvertToArgmaxStrategy(x);
  }

  void EstimateVariance() {
    const auto action_count = static_cast<double>(means().rows());
    SumRows(means(), sum_of_means_);
    SumRows(counts(), total_count_);
    variance_ = squares();
    ForEachRow(means(), [&, action_count](Index k, Index r) {
      const double difference = means()(k, r) - sum_of_means_[r] / action_count;
      variance_[r] += difference * difference / action_count;
    });
    ForEach(total_count_.size(), [&, action_count](Index r) {
      variance_[r] /= Max(total_count_[r] - action_count, 0) + 1;
    });
  }

  bool has_known_variance_;
  NormalStream normals_;
  Batch variance_;                    // sigma^2. Scratch, unless sigma is a parameter.
  Batch sum_of_means_, total_count_;  // Scratch.
};

}  // namespace

template <>
PlayerOr Make(const v1::Thompson& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  if (!parameters.has_sigma()) return std::make_unique<Thompson>(seat, std::nullopt);
  HANNAN_RETURN_IF_ERROR(CheckPositive("sigma", parameters.sigma()));
  return std::make_unique<Thompson>(seat, parameters.sigma());
}

}  // namespace hannan
