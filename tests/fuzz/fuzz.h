#pragma once

#include <fuzzer/FuzzedDataProvider.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "client/learners/learners.h"
#include "common/limits.h"
#include "server/engine/model/table.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// A game for each kind of context.
inline constexpr char kPrivateValuesGame[] =
    "game: {auction: {price: first, private_values: [{count: 2, uniform: {upper: 1, levels: 3}}]}}";
inline constexpr char kBudgetsGame[] =
    "game: {auction: {price: second, private_values: [{count: 2, uniform: {upper: 1}}], "
    "bids: {lower: 0, upper: 1}, budgets: [1, 2]}}";
inline constexpr char kObservedStatesGame[] =
    "game: {states: {games: [{classic: shapley}, {classic: shapley}], transitions: [[0.5, 0.5], "
    "[0.5, 0.5]], "
    "observed: true}}";

// The path of a directory that the code under test creates. The destructor removes it.
struct TemporaryDirectory {
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  const Path path = std::filesystem::temp_directory_path() / absl::StrCat("hannan-fuzz-", getpid());
};

// Returns a number that is usually valid input, and sometimes extreme or not finite.
inline double ConsumeNumber(FuzzedDataProvider& input) {
  return input.PickValueInArray<double>(
      {0, 1, 0.5, 2, 0, 1, 0.5, 0.25, -1, 3, 0x1p32, 1e15, 1e300, 5e-324, HUGE_VAL, NAN});
}

inline std::string BytesToString(const std::uint8_t* data, std::size_t size) {
  return {data, data + size};
}

inline void Require(bool condition) {
  if (!condition) std::abort();
}

// A reader must return an error that names the file, or a table with payoffs within the limits.
inline void RequireValidTableOrError(const absl::StatusOr<Table>& table) {
  if (!table.ok()) return Require(table.status().message().substr(0, 5) == "file:");
  for (int i = 0; i < table->player_count(); ++i) {
    for (const double payoff : table->rows(i)) Require(std::abs(payoff) <= limits::kMaxMagnitude);
  }
}

inline PlanPtr CreatePlanOrDie(const std::string& yaml) {
  return Plan::Create(ParseRemoteSpec(yaml, {}).value(), GetBuiltInLearnerFactory()).value();
}

}  // namespace hannan
