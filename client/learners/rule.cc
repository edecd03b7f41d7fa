#include "client/learners/rule.h"

namespace hannan {

absl::Status Require(const Seat& seat, RequiredActions actions,
                     std::optional<FeedbackKind> feedback) {
  const auto mismatch_error = [&](const std::string& expected, const std::string& actual) {
    return absl::UnimplementedError(
        absl::StrCat("needs ", expected, ", but player ", seat.player, " has ", actual));
  };
  const ActionSet& set = seat.actions;
  if (actions == RequiredActions::kContinuous && set.finite()) {
    return mismatch_error("continuous actions (a finite game has them with `mixed: true`)",
                          set.ToString());
  }
  if (actions == RequiredActions::kFinite && !set.finite()) {
    return mismatch_error("finite actions", set.ToString());
  }
  if (actions == RequiredActions::kFiniteOrSimplex && !set.uses_probabilities()) {
    return mismatch_error("finite or simplex actions", set.ToString());
  }
  if (actions == RequiredActions::kBox && set.kind != ActionSet::Kind::kBox) {
    return mismatch_error("an interval or a box", set.ToString());
  }
  const auto format_feedback = [](FeedbackKind kind) {
    return kind == FeedbackKind::kBandit ? "bandit feedback" : "vector feedback";
  };
  if (feedback && *feedback != seat.feedback) {
    return mismatch_error(format_feedback(*feedback), format_feedback(seat.feedback));
  }
  return absl::OkStatus();
}

absl::StatusOr<Schedule> ReadSchedule(const std::string& field, bool is_present,
                                      const v1::Schedule& schedule, Schedule fallback) {
  if (!is_present) return fallback;
  const double scale = schedule.has_scale() ? schedule.scale() : 1;
  HANNAN_RETURN_IF_ERROR(CheckPositive(field + ".scale", scale));
  HANNAN_RETURN_IF_ERROR(CheckRange(field + ".power", schedule.power(), -5, 5));
  return Schedule(scale, schedule.power());
}

absl::StatusOr<Batch> ReadScores(absl::Span<const double> initial_scores, const Seat& seat) {
  if (initial_scores.empty()) return MakeActionBatch(seat);
  HANNAN_RETURN_IF_ERROR(
      CheckLength("initial_scores", std::ssize(initial_scores), seat.actions.size, "action"));
  HANNAN_RETURN_IF_ERROR(CheckEach("initial_scores", initial_scores, CheckFinite));
  return Broadcast(initial_scores, seat.replicas.count);
}

}  // namespace hannan
