#include "server/store/sweep/sweep.h"

#include <google/protobuf/struct.pb.h>

#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/str_format.h"
#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/json.h"
#include "server/engine/base/secrets.h"
#include "server/engine/formats/spec_version.h"
#include "server/engine/spec/yaml.h"
#include "server/store/ledger/spare.h"
#include "server/store/results/known_faults.h"

namespace hannan {
namespace {

// Replaces the range with its values. With `is_integer`, rounds them and drops duplicates.
absl::Status ExpandRange(bool is_integer, v1::Sweep::Axis& axis) {
  const v1::Sweep::Range range = axis.range();
  axis.clear_range();
  if (!range.has_from() || !range.has_to()) {
    return Invalid("a range is {from: a, to: b, count: n}, perhaps with `log: true`");
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("count", range.count(), 2, limits::kMaxScheduledMatches));
  if (range.log() && !(range.from() > 0 && range.to() > 0)) {
    return Invalid("a log range needs positive ends");
  }
  for (int k = 0; k < range.count(); ++k) {
    const double fraction = k / (range.count() - 1.0);
    const double value = range.log() ? range.from() * std::pow(range.to() / range.from(), fraction)
                                     : (range.from() * (range.count() - 1 - k) + range.to() * k) /
                                           (range.count() - 1);
    // Twelve digits, so that 0.3 is 0.3 on every machine.
    const std::string text = absl::StrFormat("%.12g", is_integer ? std::round(value) : value);
    if (k == 0 || text != *axis.values().rbegin()) axis.add_values(text);
  }
  return absl::OkStatus();
}

// Returns false for any other file, such as a spec in JSON that is also named sweep.json.
bool ReadSweepPlan(const Path& path, v1::SweepPlan& plan) {
  const auto json = ReadFile(FindIntactCopy(path), 2 * limits::kMaxGameFileBytes);
  return json.ok() && FromJson(*json, plan).ok() && (!plan.spec_yaml().empty() || plan.has_study());
}

std::vector<std::pair<std::string, std::string>> ListNamedFiles(v1::Spec spec) {
  decltype(ListNamedFiles(spec)) files;
  for (const auto& [field, name] : ListFileFields(spec)) files.emplace_back(field, *name);
  return files;
}

// Whether any value of any axis changes which files the spec names.
bool VariesFileNames(const v1::SweepPlan& plan, SpecFile scratch) {
  const auto files = ListNamedFiles(scratch.spec);
  for (const v1::Sweep::Axis& axis : plan.axes()) {
    if (!axis.path().starts_with("game") && !axis.path().starts_with("players")) continue;
    for (const std::string& value : axis.values()) {
      const absl::Status set = SetField(axis.path(), value, "", scratch.spec, scratch.origins);
      if (!set.ok() || ListNamedFiles(scratch.spec) != files) return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<Sweep> Sweep::Load(const Path& path, const std::vector<std::string>& overrides,
                                  const Sweep* stored, const Path& generated_in) {
  if (v1::SweepPlan plan; path.filename() == kSweepPlanName && ReadSweepPlan(path, plan)) {
    if (!overrides.empty()) return Invalid("--set needs a spec, not a ", kSweepPlanName);
    return FromPlan(std::move(plan), path);
  }
  Sweep sweep;
  SpecFile& base = sweep.base_;
  HANNAN_ASSIGN_OR_RETURN(base, ReadSpec(path, overrides, generated_in));
  sweep.plan_.mutable_axes()->Swap(base.spec.mutable_sweep()->mutable_axes());
  base.spec.clear_sweep();
  sweep.has_random_seed_ =
      !base.spec.has_seed() &&
      !std::ranges::contains(sweep.plan_.axes(), "seed", &v1::Sweep::Axis::path);
  if (!base.spec.has_seed()) {
    base.spec.set_seed(sweep.has_random_seed_ ? (stored ? stored->seed() : GenerateRandomSeed())
                                              : 0);
  }
  // A small game's additional default metrics serve only a single match's report.
  if (base.spec.metrics().empty()) base.spec.add_metrics(v1::METRIC_GROUP_STANDARD);
  sweep.plan_.set_version(stored ? stored->plan().version() : kSweepVersion);
  const int version = stored ? stored->base_.spec.version() : kSpecVersion;
  if (base.spec.version() == 0 && version != 1) base.spec.set_version(version);
  sweep.plan_.set_spec_yaml(WriteYaml(base.spec));
  if (base.spec.version() == 0) base.spec.set_version(1);
  HANNAN_RETURN_IF_ERROR(base.origins.AnnotateError(sweep.ReadAxes()));
  HANNAN_RETURN_IF_ERROR(sweep.ReadFiles());
  return sweep;
}

absl::StatusOr<Sweep> Sweep::LoadStored(const Path& directory) {
  const Path path = directory / kSweepPlanName;
  if (v1::SweepPlan plan; ReadSweepPlan(path, plan)) return FromPlan(std::move(plan), path);
  return Invalid(directory.string(), " is not a sweep directory: its ", kSweepPlanName,
                 " is missing or corrupt");
}

absl::StatusOr<Sweep> Sweep::FromPlan(v1::SweepPlan plan, const Path& path) {
  if (plan.version() > kSweepVersion) {
    return Invalid(path.string(), " has format version ", plan.version(), "; upgrade Hannan");
  }
  Sweep sweep;
  SpecFile& base = sweep.base_;
  sweep.plan_ = std::move(plan);
  if (sweep.plan_.has_study()) {
    base.spec.set_seed(sweep.plan_.study().seed());
    for (const v1::Sweep::Axis& axis : sweep.plan_.axes()) {
      const int max_size = std::numeric_limits<int>::max() / sweep.cell_count_;
      if (axis.values().empty() || axis.values_size() > max_size) {
        return Invalid("expected from 1 to ", max_size, " values of ", QuoteText(axis.path()),
                       ", got ", axis.values_size());
      }
      sweep.cell_count_ *= axis.values_size();
    }
    return sweep;
  }
  HANNAN_RETURN_IF_ERROR(ReadYaml({path, sweep.plan_.spec_yaml()}, base.spec, base.origins));
  if (base.spec.version() == 0) base.spec.set_version(1);  // Version 1 omitted the field.
  for (const auto& file : sweep.plan_.files()) sweep.files_[file.name()] = file.content();
  HANNAN_RETURN_IF_ERROR(base.origins.AnnotateError(sweep.ReadAxes()));
  return sweep;
}

absl::Status Sweep::ReadAxes() {
  if (plan_.axes().empty()) {
    return PrependField("sweep",
                        Invalid("must map fields to their values, such as {rounds: [100, 1000]}"));
  }
  SpecFile scratch = base_;
  for (v1::Sweep::Axis& axis : *plan_.mutable_axes()) {
    const auto check = [&]() -> absl::Status {
      if (axis.has_range()) {
        const bool is_real = SetField(axis.path(), "0.5", "", scratch.spec, scratch.origins).ok();
        HANNAN_RETURN_IF_ERROR(ExpandRange(!is_real, axis));
      }
      if (axis.values().empty()) return Invalid("needs at least one value");
      if (axis.values_size() > limits::kMaxScheduledMatches / cell_count_) {
        return Invalid("takes the sweep past the limit of ",
                       FormatCount(limits::kMaxScheduledMatches, "cell"));
      }
      for (const std::string& value : axis.values()) {
        HANNAN_RETURN_IF_ERROR(SetField(axis.path(), value, "", scratch.spec, scratch.origins));
      }
      return absl::OkStatus();
    };
    HANNAN_RETURN_IF_ERROR(PrependField("sweep." + axis.path(), check()));
    cell_count_ *= axis.values_size();
  }
  return absl::OkStatus();
}

absl::Status Sweep::ReadFiles() {
  const bool varies = VariesFileNames(plan_, base_);
  for (int cell = 0; cell < cell_count_; ++cell) {
    auto source = BuildCellSpec(cell);
    if (!source.ok()) continue;  // The error is reported when the cell is played.
    HANNAN_RETURN_IF_ERROR(source->origins.AnnotateError(CheckStartsAreComplete(*source)));
    for (const auto& [field, name] : ListFileFields(source->spec)) {
      if (files_.contains(*name)) continue;
      auto content =
          PrependField(field, ReadFile(base_.ResolvePath(*name), limits::kMaxGameFileBytes));
      HANNAN_ASSIGN_OR_RETURN(files_[*name], source->origins.AnnotateError(std::move(content)));
      v1::SweepPlan::File& file = *plan_.add_files();
      file.set_name(*name);
      file.set_content(files_[*name]);
    }
    if (!varies) break;
  }
  return absl::OkStatus();
}

std::vector<int> Sweep::GetValueIndices(int cell) const {
  std::vector<int> indices(plan_.axes_size());
  for (int a = plan_.axes_size() - 1; a >= 0; --a) {
    indices[a] = cell % plan_.axes(a).values_size();
    cell /= plan_.axes(a).values_size();
  }
  return indices;
}

std::string Sweep::FormatValue(int axis, int index) const {
  const std::string& value = plan_.axes(axis).values(index);
  google::protobuf::Value label;
  const bool is_json_string = plan_.has_study() && value.starts_with('"');
  return is_json_string && FromJson(value, label).ok() ? label.string_value() : value;
}

std::vector<std::string> Sweep::FormatValues(int cell) const {
  std::vector<std::string> values;
  for (const int index : GetValueIndices(cell)) {
    values.push_back(FormatValue(static_cast<int>(values.size()), index));
  }
  return values;
}

std::uint64_t Sweep::GetSeed(const v1::JobRecord& record) const {
  if (record.has_seed() || !record.error().empty()) return record.seed();
  return BuildCellSpec(record.job()).value_or(SpecFile()).spec.seed();
}

int Sweep::GetReplicaCount(const v1::JobRecord& record) const {
  if (record.has_replicas() || !record.error().empty()) return record.replicas();
  return std::max(BuildCellSpec(record.job()).value_or(SpecFile()).spec.replicas(), 1);
}

absl::StatusOr<SpecFile> Sweep::BuildCellSpec(int cell) const {
  SpecFile source = base_;
  const std::vector<std::string> values = FormatValues(cell);
  for (int a = 0; a < plan_.axes_size(); ++a) {
    HANNAN_RETURN_IF_ERROR(
        SetField(plan_.axes(a).path(), values[a], "", source.spec, source.origins));
  }
  return source;
}

absl::StatusOr<PlanPtr> Sweep::CreateCellPlan(int cell, const LearnerFactory& learners) const {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, BuildCellSpec(cell));
  HANNAN_RETURN_IF_ERROR(AttachInMemoryFiles(files_, source));
  return Plan::Create(std::move(source), learners);
}

absl::StatusOr<std::string> Sweep::DescribeKnownFaults(const CellScan& scan,
                                                       const LearnerFactory& learners) const {
  if (plan_.version() != 1) return "";
  std::vector<KnownFault> faults;
  std::set<int> cells;
  HANNAN_RETURN_IF_ERROR(scan([&](const v1::JobRecord& record) {
    // A record with a seed was added by a later release.
    if (record.has_seed() || !record.error().empty()) return absl::OkStatus();
    const auto plan = CreateCellPlan(record.job(), learners);
    if (!plan.ok()) return absl::OkStatus();  // The stored results must still open.
    for (const KnownFault& fault : FindKnownFaults(**plan)) {
      if (fault.scope == KnownFault::Scope::kOther) continue;
      cells.insert(record.job());
      if (!std::ranges::contains(faults, fault.description, &KnownFault::description)) {
        faults.push_back(fault);
      }
    }
    return absl::OkStatus();
  }));
  if (cells.empty()) return "";
  return absl::StrCat("the results of ", FormatCount(std::ssize(cells), "cell"),
                      ", starting with cell ", *cells.begin(),
                      ", may come from a fault: ", DescribeFaults(faults),
                      "; play the sweep again in a new directory");
}

}  // namespace hannan
