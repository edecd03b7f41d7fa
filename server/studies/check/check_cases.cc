#include "server/studies/check/check_cases.h"

#include "common/status.h"
#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {
namespace {

absl::StatusOr<CheckCase> CreateCheckCase(const Plan& base_plan, int seat,
                                          const std::string& name_suffix,
                                          const LearnerFactory& learners) {
  std::vector<SeatPlan> seats;
  for (int i = 0; i < base_plan.seat_count(); ++i) {
    SeatPlan& seat_plan = seats.emplace_back(base_plan.seat(i));
    if (seat_plan.interleaved) {
      return base_plan.source().origins.AnnotateError(PrependField(
          seat_plan.path, Invalid("forms groups whose players are not consecutive, so check cannot "
                                  "take one of them; set `group: false`")));
    }
    seat_plan.occupant = Occupant::kHostedLearner;
    seat_plan.command.clear();
  }
  seats[seat].occupant = Occupant::kExternal;
  seats[seat].start.reset();
  seats[seat].frozen = false;
  SpecFile source = base_plan.source();
  WriteSeats(seats, source.spec);
  HANNAN_ASSIGN_OR_RETURN(PlanPtr plan, Plan::Create(std::move(source), learners));
  return CheckCase{absl::StrCat(base_plan.game().title(), ", seat ", seat, name_suffix),
                   std::move(plan), seat};
}

}  // namespace

absl::StatusOr<std::vector<CheckCase>> CreateTournamentCases(const Path& file,
                                                             const LearnerFactory& learners) {
  HANNAN_ASSIGN_OR_RETURN(const TournamentSchedule schedule,
                          TournamentSchedule::LoadGames(file, learners));
  const auto baseline_count = static_cast<int>(schedule.entrants().size());
  std::vector<CheckCase> cases;
  for (int game = 0; game < std::ssize(schedule.games()); ++game) {
    const int seat_count = schedule.games()[game]->seat_count();
    for (int seat = 0; seat < seat_count; ++seat) {
      for (int rival = baseline_count == 0 ? -1 : 0; rival < baseline_count; ++rival) {
        ScheduledMatch match{game, std::vector(seat_count, rival)};
        for (int i = 0; i < seat_count; ++i) {
          if (i == seat || (rival >= 0 && !schedule.entrants()[rival].CanTakeSeat(i))) {
            match.entrants[i] = -1;
          }
        }
        HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, schedule.CreateMatchPlan(match, cases.size()));
        const std::string name = rival < 0 ? "default" : schedule.entrants()[rival].name;
        HANNAN_ASSIGN_OR_RETURN(cases.emplace_back(),
                                CreateCheckCase(*plan, seat, ", against " + name, learners));
      }
    }
  }
  return cases;
}

absl::StatusOr<std::vector<CheckCase>> CreateSpecCases(const Path& file,
                                                       const LearnerFactory& learners,
                                                       double timeout_seconds) {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSpec(file, {}));
  v1::Spec& spec = source.spec;
  if (spec.game().has_mechanism()) {
    return Invalid(file.string(), ": check cannot play a mechanism; use hannan run");
  }
  if (!spec.has_seed()) spec.set_seed(0);
  spec.set_report(false);
  if (spec.deadlines().on_fault() <= v1::Deadlines::POLICY_WAIT) {
    spec.clear_deadlines();
    spec.mutable_deadlines()->set_on_fault(v1::Deadlines::POLICY_RANDOM);
    spec.mutable_deadlines()->set_round_seconds(timeout_seconds);
  }
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, Plan::Create(std::move(source), learners));
  std::vector<CheckCase> cases;
  for (int seat = 0; seat < plan->seat_count(); ++seat) {
    HANNAN_ASSIGN_OR_RETURN(cases.emplace_back(), CreateCheckCase(*plan, seat, "", learners));
  }
  return cases;
}

}  // namespace hannan
