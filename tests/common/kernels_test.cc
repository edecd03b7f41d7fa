#include "common/kernels/kernels.h"

#include "common/schedule.h"
#include "tests/support/reference_kernels.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

TEST(Kernels, ExpAndLogAgreeWithTheCLibrary) {
  ForEachSimd([] {
    const Batch x = TestRandom(1).UniformBatch(7, 301, -689, 709);
    Batch y = x;
    Batch log_y = x;
    Exp(x, y);
    Log(y, log_y);
    const Batch near_one = TestRandom(2).UniformBatch(7, 301, 0.5, 2);
    Batch log_near_one = near_one;
    Log(near_one, log_near_one);
    for (Index i = 0; i < x.size(); ++i) {
      ASSERT_NEAR(y[i] / std::exp(x[i]), 1, 1e-15);
      ASSERT_NEAR(log_y[i] / std::log(y[i]), 1, 1e-15);
      ASSERT_NEAR(log_near_one[i] / std::log(near_one[i]), 1, 1e-15);
    }
  });
}

TEST(Kernels, ExpUnderflowsToZeroAndLogOfZeroIsMinusInfinity) {
  Batch x = Broadcast(std::vector<double>{-HUGE_VAL, -5000, 0}, 1);
  Exp(x, x);
  EXPECT_THAT(GetColumn(x, 0), ElementsAre(0, 0, 1));
  Log(x, x);
  EXPECT_THAT(GetColumn(x, 0), ElementsAre(-HUGE_VAL, -HUGE_VAL, 0));
}

TEST(Kernels, SamplingInvertsTheDistributionFunction) {
  ForEachSimd([] {
    for (const auto& [rows, replicas] : {std::pair(1, 5), {2, 1}, {13, 1}, {10, 203}}) {
      TestRandom random(3);
      Batch scores = random.UniformBatch(rows, replicas, 1e6, 1e6 + 4);
      const Batch weights = random.UniformBatch(rows, replicas);
      const Batch uniform = random.UniformBatch(1, replicas);
      const Batch original = scores;
      BasicBatch<float> scratch(rows, replicas);
      IndexBatch categorical_actions(1, replicas);
      IndexBatch softmax_actions(1, replicas);
      SampleCategorical(weights, uniform.data(), categorical_actions);
      SampleSoftmax(scores, uniform.data(), scratch, softmax_actions);
      for (Index r = 0; r < replicas; ++r) {
        const reference::Vector w = GetColumn(weights, r);
        const reference::Vector x = reference::Softmax(GetColumn(original, r));
        EXPECT_EQ(categorical_actions[r],
                  reference::SampleAction(w, uniform[r] * reference::Sum(w)));
        EXPECT_EQ(softmax_actions[r], reference::SampleAction(x, uniform[r]));
      }
    }
  });
}

TEST(Kernels, SoftmaxDrawsChangeWithinAMillionthOfEachCumulativeProbability) {
  ForEachSimd([] {
    for (const auto& [rows, replicas] : {std::pair(2, 1), {13, 1}, {10, 203}}) {
      Batch scores = TestRandom(3).UniformBatch(rows, replicas, 1e6, 1e6 + 4);
      BasicBatch<float> scratch(rows, replicas);
      IndexBatch drawn(1, replicas);
      reference::Vector cumulative(replicas);
      for (int k = 0; k + 1 < rows; ++k) {
        for (Index r = 0; r < replicas; ++r) {
          cumulative[r] += reference::Softmax(GetColumn(scores, r))[k];
        }
        for (const int side : {0, 1}) {
          SampleSoftmax(scores, reference::Scale(1 + (2 * side - 1) * 1e-6, cumulative).data(),
                        scratch, drawn);
          EXPECT_THAT(std::vector(drawn.data(), drawn.data() + replicas), testing::Each(k + side));
        }
      }
    }
  });
}

TEST(Kernels, FindRowMaximaReturnsFirstArgmaxAndSecondLargestValue) {
  ForEachSimd([] {
    for (const Index length : {1, 7, 8, 15, 64, 131}) {
      constexpr Index kRows = 120;
      TestRandom random(6);
      Batch cells(kRows, GetPaddedLength(length), -HUGE_VAL);
      ReplicaIndices row_indices;
      for (Index row = 0; row < kRows; ++row) {
        for (Index k = 0; k < length; ++k) {
          cells(row, k) = -random.UniformInt(static_cast<int>(length));
        }
        row_indices.push_back(random.UniformInt(kRows));
      }
      std::vector<RowMax> maxima(kRows);
      FindRowMaxima(cells, row_indices, maxima.data());
      for (Index i = 0; i < kRows; ++i) {
        std::vector row(cells.row(row_indices[i]).begin(), cells.row(row_indices[i]).end());
        const auto maximum = std::ranges::max_element(row);
        EXPECT_EQ(maxima[i].index, maximum - row.begin());
        EXPECT_EQ(maxima[i].value, std::exchange(*maximum, -HUGE_VAL));
        EXPECT_EQ(maxima[i].second_value, std::ranges::max(row));
      }
    }
  });
}

TEST(Kernels, AddTableRowsChangesOnlySelectedReplicas) {
  ForEachSimd([] {
    for (const Index width : {8, 16, 40}) {
      const Batch table = TestRandom(6).UniformBatch(1, 100, -1, 1);
      const Batch baseline = TestRandom(7).UniformBatch(1, 3, -1, 1);
      IndexBatch offsets(1, 3, 7);
      offsets[2] = 41;
      Batch sums(3, width, 1);
      AddTableRows(table.data(), offsets, baseline, {0, 2}, sums);
      for (Index k = 0; k < width; ++k) {
        EXPECT_EQ(sums(0, k), 1 + (table[7 + k] - baseline[0]));
        EXPECT_EQ(sums(1, k), 1);
        EXPECT_EQ(sums(2, k), 1 + (table[41 + k] - baseline[2]));
      }
    }
  });
}

TEST(Kernels, ActionWithZeroWeightIsNeverSampled) {
  const Batch weights = Broadcast(std::vector<double>{0, 1, 0}, 2);
  IndexBatch drawn(1, 2);
  SampleCategorical(weights, std::vector{0x1p-33, 1 - 0x1p-33}.data(), drawn);
  EXPECT_THAT(std::vector(drawn.data(), drawn.data() + 2), ElementsAre(1, 1));
}

TEST(Kernels, ProjectionMatchesSortBasedReference) {
  ForEachSimd([] {
    for (const ActionSet& set : {ActionSet::Simplex(1), ActionSet::Simplex(9),
                                 ActionSet::Budget(1, 2), ActionSet::Budget(4, 2.5)}) {
      const Batch original = TestRandom(4).UniformBatch(set.size, 75, -1, 3);
      Batch x = original;
      Project(set, x);
      for (Index r = 0; r < x.replicas(); ++r) {
        EXPECT_THAT(GetColumn(x, r),
                    Pointwise(DoubleNear(1e-14), reference::Project(set, GetColumn(original, r))));
      }
    }
  });
}

TEST(Kernels, ProjectionIsExactForVeryLargeInputs) {
  Batch x = Broadcast(std::vector<double>{1e25, 1e25, -1e25}, 1);
  Project(ActionSet::Budget(3, 1e-3), x);
  EXPECT_THAT(GetColumn(x, 0), ElementsAre(5e-4, 5e-4, 0));
}

TEST(Schedule, MatchesPowerLawInAnyRoundOrder) {
  for (const double power : {-0.5, 0.0, 1.0 / 3, 1.0}) {
    Schedule schedule(2.5, power);
    for (const int round : {1, 2, 64, 65, 2'000'000'000, 3, 1000}) {
      EXPECT_NEAR(schedule(round) / (2.5 / std::pow(round, power)), 1, 1e-14);
    }
  }
}

}  // namespace
}  // namespace hannan
