#include "tests/support/support.h"

#include <cmath>
#include <numeric>

#include "client/learners/learners.h"
#include "common/simd.h"
#include "server/engine/base/secrets.h"
#include "server/engine/match/match.h"
#include "server/engine/spec/yaml.h"

namespace hannan {

absl::StatusOr<PlanPtr> CreatePlan(const std::string& yaml, GameFiles files) {
  SpecFile source;
  source.files = std::move(files);
  HANNAN_RETURN_IF_ERROR(ReadYaml({"spec.yaml", yaml}, source.spec, source.origins));
  return Plan::Create(std::move(source), GetBuiltInLearnerFactory());
}

PlanPtr CreatePlanOrDie(const std::string& yaml) { return CreatePlan(yaml).value(); }

std::string GetPlanError(const std::string& yaml) {
  return std::string(CreatePlan(yaml).status().message());
}

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / ("hannan-" + GenerateToken())) {
  std::filesystem::create_directory(path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

FinalMetrics SimulateFinalMetrics(const std::string& yaml, int threads) {
  const PlanPtr plan = CreatePlanOrDie(yaml);
  const auto match = Match::Start(*plan, {{.simulated = true}, threads}, {}).value();
  EXPECT_EQ(match->RunToEnd([](int) { return absl::OkStatus(); }), absl::OkStatus());
  const Batch& values = match->recording().values();
  FinalMetrics finals;
  for (Index s = 0; s < std::ssize(plan->series()); ++s) {
    const std::string& name = plan->series()[s].name;
    const int player = plan->series()[s].player;
    const auto row = values.row(s);
    if (std::isnan(row[0])) continue;
    finals[player == kWholeGame ? name : absl::StrCat(name, "/", player)] = {row.begin(),
                                                                             row.end()};
  }
  return finals;
}

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double StandardError(std::span<const double> values) {
  const double mean = Mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares) / static_cast<double>(values.size());
}

Batch TestRandom::UniformBatch(Index rows, Index replicas, double low, double high) {
  Batch batch(rows, replicas);
  for (double& cell : batch.cells()) cell = Uniform(low, high);
  return batch;
}

Actions TestRandom::SampleFeasibleActions(const ActionSet& set, Index replicas) {
  Actions actions(set, replicas);
  for (std::int32_t& index : actions.indices.cells()) index = UniformInt(set.size);
  if (set.finite()) return actions;
  actions.points = UniformBatch(set.size, replicas, 0.05, 0.95);
  for (Index r = 0; r < replicas; ++r) {
    const double sum = Mean(GetColumn(actions.points, r)) * static_cast<double>(set.size);
    for (Index k = 0; k < set.size; ++k) {
      double& x = actions.points(k, r);
      if (set.kind == ActionSet::Kind::kBox) {
        x = set.lower[k] + x * (set.upper[k] - set.lower[k]);
      } else {
        x *= set.total /
             (set.kind == ActionSet::Kind::kSimplex ? sum : static_cast<double>(set.size));
      }
    }
  }
  return actions;
}

std::vector<double> GetColumn(const Batch& batch, Index replica) {
  std::vector<double> column(batch.rows());
  for (Index k = 0; k < batch.rows(); ++k) column[k] = batch(k, replica);
  return column;
}

void ForEachSimd(const std::function<void()>& body) {
  for (const std::string& name : ListSimdTargets()) {
    SCOPED_TRACE(name);
    ASSERT_TRUE(SetSimdTarget(name).ok());
    body();
  }
  ASSERT_TRUE(SetSimdTarget(ListSimdTargets().front()).ok());
}

}  // namespace hannan
