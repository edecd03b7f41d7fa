#include "server/engine/feedback/noise.h"

#include <numbers>

#include "server/engine/metrics/statistics.h"
#include "server/engine/spec/yaml.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

double ComputeNormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// The cumulative distribution function of each noise kind at sigma = 1.
const std::map<std::string, double (*)(double)> kCdfByNoiseKind = {
    {"gaussian", ComputeNormalCdf},
    {"uniform", [](double x) { return std::clamp(0.5 + x / std::sqrt(12), 0.0, 1.0); }},
    {"laplace",
     [](double x) {
       return 0.5 + std::copysign(1 - std::exp(-std::sqrt(2) * std::abs(x)), x) / 2;
     }},
    {"lognormal",
     [](double x) {
       return ComputeNormalCdf(std::log(x * std::sqrt(M_E * M_E - M_E) + std::sqrt(M_E)));
     }},
    {"student_t", [](double x) { return 0.5 + (x / (1 + x * x) + std::atan(x)) / M_PI; }},
};

// Returns the standardised noise (sigma = 3, on payoffs of 5) of two rounds that share a Philox
// block.
std::vector<double> DrawTwoRounds(const std::string& kind) {
  constexpr Index kReplicas = 25'000;
  v1::Noise spec;
  FieldOrigins origins;
  EXPECT_TRUE(SetField(kind + ".sigma", "3", "test", spec, origins).ok());
  const auto noise = Noise::Create(spec, 42, 2, {0, kReplicas}).value();
  std::vector<double> draws;
  for (const int round : {1, 2}) {
    Batch noisy(2, kReplicas);
    noise->Add(round, Batch(2, kReplicas, 5), noisy);
    for (const double value : noisy.cells()) draws.push_back((value - 5) / 3);
  }
  return draws;
}

TEST(Noise, HasMeanZeroAndPassesKolmogorovSmirnov) {
  for (const auto& [kind, cdf] : kCdfByNoiseKind) {
    std::vector<double> draws = DrawTwoRounds(kind);
    const auto n = static_cast<double>(draws.size());
    EXPECT_NEAR(Mean(draws), 0, 4 / std::sqrt(n)) << kind;
    std::ranges::sort(draws);
    double distance = 0;
    for (int i = 0; i < std::ssize(draws); ++i) {
      distance = std::max(distance, std::abs(cdf(draws[i]) - (i + 0.5) / n));
    }
    EXPECT_LT(distance, 1.95 / std::sqrt(n)) << kind;  // The 0.1% level.
  }
}

TEST(Noise, SignAndMagnitudeAreIndependentAcrossRounds) {
  for (const auto& [kind, cdf] : kCdfByNoiseKind) {
    const std::vector<double> draws = DrawTwoRounds(kind);
    std::vector<double> signs;
    std::vector<double> magnitudes;
    for (std::size_t i = 0; i < draws.size() / 2; ++i) {
      const double a = cdf(draws[i]) - 0.5;
      const double b = cdf(draws[i + draws.size() / 2]) - 0.5;
      signs.push_back(a * b);
      magnitudes.push_back((std::abs(a) - 0.25) * (std::abs(b) - 0.25));
    }
    EXPECT_NEAR(Mean(signs), 0, 4 * StandardError(signs)) << kind;
    EXPECT_NEAR(Mean(magnitudes), 0, 4 * StandardError(magnitudes)) << kind;
  }
}

TEST(Statistics, MatchNumPyWithTheSampleStandardDeviation) {
  const Statistics s = Summarize(std::vector<double>{5, 1, 4, 2, 3});
  EXPECT_THAT(
      (std::vector{s.mean, s.sd, s.q05, s.q50, s.q95}),
      testing::Pointwise(testing::DoubleEq(), std::vector{3.0, std::sqrt(2.5), 1.2, 3.0, 4.8}));
  const Statistics with_infinity = Summarize(std::vector<double>{HUGE_VAL, 1, 0});
  EXPECT_EQ(with_infinity.q50, 1);
  EXPECT_EQ(with_infinity.q95, HUGE_VAL);
}

TEST(Statistics, QuantilesOfManyValuesMatchAFullSort) {
  TestRandom random(4);
  for (const Index count : {257, 1001, 5000}) {
    for (const int shape : {0, 1, 2}) {  // Uniform, with ties, and with a heavy tail.
      const Batch samples = random.UniformBatch(1, count, -3, 3);
      std::vector<double> values;
      for (const double x : samples.cells()) {
        values.push_back(shape == 0 ? x : shape == 1 ? std::round(x) : 1 / (x * x));
      }
      const Statistics s = Summarize(values);
      std::ranges::sort(values);
      for (const auto& [probability, actual] :
           {std::pair(0.05, s.q05), {0.5, s.q50}, {0.95, s.q95}}) {
        const double position = probability * static_cast<double>(count - 1);
        const auto lower_index = static_cast<std::size_t>(position);
        EXPECT_DOUBLE_EQ(actual, std::lerp(values[lower_index], values[lower_index + 1],
                                           position - std::floor(position)));
      }
    }
  }
}

}  // namespace
}  // namespace hannan
