#include "server/engine/plan/checks.h"

#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/formats/spec_version.h"

namespace hannan {

absl::Status CheckSingleMatchSpec(const v1::Spec& spec) {
  if (spec.version() < 0 || spec.version() > kSpecVersion) {
    return PrependField("version",
                        Invalid("is ", spec.version(), ", but this Hannan reads versions up to ",
                                kSpecVersion, "; upgrade it"));
  }
  if (spec.sweep().axes().empty()) return absl::OkStatus();
  return PrependField("sweep",
                      Invalid("needs `hannan sweep`; to play one match, add --set sweep=null"));
}

absl::Status CheckNumericFields(const v1::Spec& spec) {
  if (spec.rounds() < 1) return PrependField("rounds", Invalid("must be set, to at least 1"));
  HANNAN_RETURN_IF_ERROR(CheckRange("replicas", spec.replicas(), 1, limits::kMaxReplicas));
  HANNAN_RETURN_IF_ERROR(
      CheckRange("stop.stable_for", spec.stop().stable_for(), 0, limits::kMaxRounds));
  HANNAN_RETURN_IF_ERROR(CheckRange("stop.chance", spec.stop().chance(), 0, 1));
  HANNAN_RETURN_IF_ERROR(CheckRange("stop.after", spec.stop().after(), 0, spec.rounds()));
  if (spec.stop().after() > 0 && spec.stop().chance() == 0) {
    return PrependField("stop.after", Invalid("needs `chance`"));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("action_error", spec.action_error(), 0, 1));
  const int interval = spec.record_every();
  if (interval < 0 || (interval > 0 && spec.rounds() / interval > limits::kMaxRecordedRounds)) {
    return PrependField(
        "record_every",
        Invalid("must be at least ", 1 + spec.rounds() / (limits::kMaxRecordedRounds + 1),
                ", as the limit is ", FormatCount(limits::kMaxRecordedRounds, "recorded round")));
  }
  return PrependField("deadlines", CheckDeadlines(spec.deadlines()));
}

absl::Status CheckDeadlines(const v1::Deadlines& deadlines) {
  if (deadlines.has_grace_seconds()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("grace_seconds", deadlines.grace_seconds(), 0.01, 1e9));
  }
  if (deadlines.has_round_seconds()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("round_seconds", deadlines.round_seconds(), 0.01, 1e9));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("match_seconds", deadlines.match_seconds(), 0, 1e9));
  HANNAN_RETURN_IF_ERROR(CheckRange("join_seconds", deadlines.join_seconds(), 0, 1e9));
  HANNAN_RETURN_IF_ERROR(
      CheckRange("forfeit_after", deadlines.forfeit_after(), 0, limits::kMaxRounds));
  if (deadlines.on_fault() > v1::Deadlines::POLICY_WAIT ||
      (!deadlines.has_round_seconds() && !deadlines.has_match_seconds() &&
       deadlines.forfeit_after() == 0)) {
    return absl::OkStatus();
  }
  return Invalid(
      "`round_seconds`, `match_seconds` and `forfeit_after` need `on_fault: repeat` or `random`; "
      "to limit a wait, set `grace_seconds`");
}

}  // namespace hannan
