#include "server/engine/games/logit_market.h"

#include "common/kernels/kernels.h"
#include "server/engine/games/games.h"

namespace hannan {
namespace {

// The limit on |quality - outside - cost| / mu, which also bounds every markup.
constexpr double kMaxExponent = 300;

// Returns the root of the increasing function `f` in [low, high].
template <class Function>
double Bisect(const Function& f, double low, double high) {
  for (int i = 0; i < 64; ++i) {
    const double middle = (low + high) / 2;
    (f(middle) < 0 ? low : high) = middle;
  }
  return high;
}

// Returns the markup, in units of mu, at which `f` is 0.
template <class Function>
double SolveMarkup(const Function& f) {
  return Bisect(f, 1, 2 * kMaxExponent);
}

}  // namespace

absl::StatusOr<LogitMarket> LogitMarket::Create(const v1::Pricing& spec) {
  HANNAN_RETURN_IF_ERROR(CheckPlayerCount("costs", spec.costs_size()));
  HANNAN_RETURN_IF_ERROR(
      CheckLength("qualities", spec.qualities_size(), spec.costs_size(), "firm in `costs`"));
  HANNAN_RETURN_IF_ERROR(CheckPositive("mu", spec.mu()));
  LogitMarket market;
  market.mu_ = spec.mu();
  market.costs_.assign(spec.costs().begin(), spec.costs().end());
  for (int i = 0; i < market.firm_count(); ++i) {
    market.advantages_.push_back(spec.qualities(i) - spec.outside());
    if (std::abs(market.GetLogWeight(i, market.cost(i))) <= kMaxExponent) continue;
    return PrependField("mu", Invalid("is too small: quality - outside - cost may be at most ",
                                      kMaxExponent, " times mu"));
  }
  return market;
}

double LogitMarket::ComputeProfit(int firm, double price, double other_weight) const {
  const double weight = Exp(GetLogWeight(firm, price));
  return (price - cost(firm)) * weight / (weight + other_weight);
}

// The first-order condition is markup = mu / (1 - share) = mu * (1 + w / other_weight). With w /
// other_weight = e^v, it becomes e^v + v = level. Newton's method starts less than 0.6 above the
// root, and converges quadratically.
double LogitMarket::ComputeBestPrice(int firm, double other_weight) const {
  const double level = GetLogWeight(firm, cost(firm)) - 1 - Log(other_weight);
  double v = level < 1 ? level : Log(level);
  for (int step = 0; step < 5; ++step) {
    const double ratio = Exp(v);
    v -= (ratio + v - level) / (ratio + 1);
  }
  return cost(firm) + mu_ * (1 + Exp(v));
}

// Given ln(1 + sum w), that condition fixes each firm's markup, and the shares must then add up.
std::vector<double> LogitMarket::ComputeNashPrices() const {
  std::vector<double> prices(firm_count());
  const auto excess_share = [&](double log_total) {
    double share = 1 - Exp(-log_total);
    for (int i = 0; i < firm_count(); ++i) {
      const double at_cost = GetLogWeight(i, cost(i)) - log_total;
      const double markup = SolveMarkup([&](double m) { return 1 - 1 / m - Exp(at_cost - m); });
      prices[i] = cost(i) + mu_ * markup;
      share -= Exp(at_cost - markup);
    }
    return share;
  };
  excess_share(Bisect(excess_share, 0, 2 * kMaxExponent));
  return prices;
}

// A monopolist puts the same markup, mu * (1 + sum w), on every good.
std::vector<double> LogitMarket::ComputeMonopolyPrices() const {
  double at_cost = 0;
  for (int i = 0; i < firm_count(); ++i) at_cost += Exp(GetLogWeight(i, cost(i)));
  const double markup = SolveMarkup([&](double m) { return m - 1 - at_cost * Exp(-m); });
  std::vector<double> prices = costs_;
  for (double& price : prices) price += mu_ * markup;
  return prices;
}

double LogitMarket::ComputeJointProfit(const std::vector<double>& prices) const {
  double total = 1;
  double profit = 0;
  for (int i = 0; i < firm_count(); ++i) {
    const double weight = Exp(GetLogWeight(i, prices[i]));
    total += weight;
    profit += (prices[i] - cost(i)) * weight;
  }
  return profit / total;
}

}  // namespace hannan
