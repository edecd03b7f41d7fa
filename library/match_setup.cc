#include "library/match_setup.h"

#include "client/learners/learners.h"
#include "common/wire.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/match/mechanism_wire.h"
#include "server/engine/plan/wire_seat.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

// Returns the path of the first spec field that names a program to start, if any.
std::optional<std::string> FindCommandField(const Plan& plan) {
  if (!plan.spec().game().mechanism().command().empty()) return "game.mechanism.command";
  for (int i = 0; i < plan.seat_count(); ++i) {
    if (plan.seat(i).occupant == Occupant::kCommand) return plan.seat(i).path + ".command";
  }
  return std::nullopt;
}

absl::Status CheckPlayable(const Plan& plan, const v1::LibraryOptions& options) {
  if (const auto field = FindCommandField(plan)) {
    return PrependField(*field, Invalid("the library cannot start programs; use `hannan run`"));
  }
  for (int i = 0; i < plan.seat_count() && !options.reads_context(); ++i) {
    const ContextForm& context = plan.game().role(i).context;
    if (!plan.seat(i).built_in() && !context.empty()) return ContextNotReadError(i, context);
  }
  for (int i = 0; i < plan.seat_count() && options.every_seat().empty(); ++i) {
    if (plan.seat(i).built_in() || options.seats().contains(i)) continue;
    return PrependField(plan.seat(i).path + ".external", Invalid("seat ", i, " needs an agent"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PlanPtr> CreateLibraryPlan(const std::string& spec,
                                          const v1::LibraryOptions& options) {
  if (options.threads() < 0 || options.threads() > 4096) {
    return Invalid("threads must be from 1 to 4096, got ", options.threads());
  }
  const std::vector<std::string> overrides(options.overrides().begin(), options.overrides().end());
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, options.path().empty()
                                               ? ParseSpec(spec, overrides)
                                               : ReadSpec(options.path(), overrides));
  HANNAN_RETURN_IF_ERROR(source.origins.AnnotateError(
      AttachFilesOnDisk(source, {options.files().begin(), options.files().end()})));

  SeatOverrides seat_overrides{.all_external = !options.every_seat().empty(),
                               .error_prefix = "an agent for seat"};
  for (const auto& [seat, name] : options.seats()) seat_overrides.external.push_back(seat);
  seat_overrides.host_learners = seat_overrides.all_external || !seat_overrides.external.empty() ||
                                 source.spec.game().has_mechanism();
  if (seat_overrides.host_learners && options.out().empty()) source.spec.set_journal(false);
  HANNAN_ASSIGN_OR_RETURN(
      PlanPtr plan, Plan::Create(std::move(source), GetBuiltInLearnerFactory(), seat_overrides));
  if (!options.describe_only()) {
    HANNAN_RETURN_IF_ERROR(plan->source().origins.AnnotateError(CheckPlayable(*plan, options)));
  }
  return plan;
}

v1::MatchDescription DescribeMatch(const Plan& plan) {
  v1::MatchDescription description;
  for (int i = 0; i < plan.seat_count(); ++i) {
    if (plan.seat(i).occupant == Occupant::kExternal) {
      *description.add_seats() = MakeWireSeat(plan, i);
    }
    if (plan.game().has_groups()) description.add_group_sizes(plan.seat(i).player_count);
  }
  if (plan.has_mechanism()) *description.mutable_setup() = MakeWireSetup(plan);
  for (const Series& series : plan.series()) {
    v1::MatchDescription::Series& row = *description.add_series();
    row.set_metric(series.name);
    if (series.player != kWholeGame) row.set_player(series.player);
  }
  description.set_players(plan.seat_count());
  description.set_commands(FindCommandField(plan).has_value());
  description.set_memory_bytes(plan.EstimateMemoryBytes());
  description.set_memory_limit_bytes(GetAvailableMemoryBytes());
  description.set_spec_yaml(WriteYaml(plan.GetSeededSpec()));
  return description;
}

}  // namespace hannan
