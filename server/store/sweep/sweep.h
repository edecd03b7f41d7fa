#pragma once

#include <string>
#include <vector>

#include "server/engine/plan/plan.h"
#include "server/store/ledger/ledger.h"

namespace hannan {

// Version 1 was written by releases with the faults of known_faults.h. Version 3 added curves,
// studies, and each record's seed and replica count.
inline constexpr int kSweepVersion = 3;
inline constexpr char kSweepPlanName[] = "sweep.json";

// Visits the latest record of each cell that has one, in the order of the cells. A record's `job`
// is its cell.
using CellScan = std::function<absl::Status(const Ledger::Visitor&)>;

// A grid of cells. Its axes are fields of a spec or, in a study, parameters of a program that plays
// the cells itself.
class Sweep {
 public:
  // Loads a spec with `sweep:`, or a sweep.json. Checks every value, and reads every file that any
  // cell names. A spec without a seed or a version takes that of `stored`.
  static absl::StatusOr<Sweep> Load(const Path& path, const std::vector<std::string>& overrides,
                                    const Sweep* stored, const Path& generated_in);
  // Loads `directory`/sweep.json.
  static absl::StatusOr<Sweep> LoadStored(const Path& directory);
  // `path` names the plan in errors, and is the base of relative paths.
  static absl::StatusOr<Sweep> FromPlan(v1::SweepPlan plan, const Path& path);

  void EnableCurves() { plan_.set_curves(true); }

  const v1::SweepPlan& plan() const { return plan_; }
  std::uint64_t seed() const { return base_.spec.seed(); }
  bool has_random_seed() const { return has_random_seed_; }
  int cell_count() const { return cell_count_; }

  // Returns the cell's index in each axis.
  std::vector<int> GetValueIndices(int cell) const;
  // Returns a value as tables and reports show it.
  std::string FormatValue(int axis, int index) const;
  std::vector<std::string> FormatValues(int cell) const;

  // These two also accept a record from before version 3.
  std::uint64_t GetSeed(const v1::JobRecord& record) const;
  int GetReplicaCount(const v1::JobRecord& record) const;

  // Not for a study.
  absl::StatusOr<PlanPtr> CreateCellPlan(int cell, const LearnerFactory& learners) const;
  // Returns a warning if known faults may have changed stored results, or else an empty string.
  absl::StatusOr<std::string> DescribeKnownFaults(const CellScan& scan,
                                                  const LearnerFactory& learners) const;

 private:
  Sweep() = default;
  absl::Status ReadAxes();
  absl::Status ReadFiles();
  absl::StatusOr<SpecFile> BuildCellSpec(int cell) const;

  v1::SweepPlan plan_;
  SpecFile base_;  // Its files are not attached.
  std::map<std::string, std::string> files_;
  int cell_count_ = 1;
  bool has_random_seed_ = false;
};

}  // namespace hannan
