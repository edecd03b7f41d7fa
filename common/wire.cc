#include "common/wire.h"

#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {

void ToWire(const ActionSet& set, v1::ActionSet& out) {
  const auto size = static_cast<int>(set.size);
  switch (set.kind) {
    case ActionSet::Kind::kFinite:
      out.mutable_finite()->set_count(size);
      break;
    case ActionSet::Kind::kBox:
      out.mutable_box()->mutable_lower()->Assign(set.lower.begin(), set.lower.end());
      out.mutable_box()->mutable_upper()->Assign(set.upper.begin(), set.upper.end());
      break;
    case ActionSet::Kind::kSimplex:
      out.mutable_simplex()->set_size(size);
      break;
    case ActionSet::Kind::kBudget:
      out.mutable_budget()->set_size(size);
      out.mutable_budget()->set_total(set.total);
      break;
  }
}

absl::StatusOr<ActionSet> FromWire(const v1::ActionSet& set) {
  switch (set.kind_case()) {
    case v1::ActionSet::kFinite:
      HANNAN_RETURN_IF_ERROR(
          CheckRange("finite.count", set.finite().count(), 1, limits::kMaxActions));
      return ActionSet::Finite(set.finite().count());
    case v1::ActionSet::kBox: {
      const auto& lower = set.box().lower();
      const auto& upper = set.box().upper();
      if (lower.empty()) return PrependField("box.lower", Invalid("needs at least one entry"));
      HANNAN_RETURN_IF_ERROR(CheckLength("box.upper", upper.size(), lower.size(), "of `lower`"));
      HANNAN_RETURN_IF_ERROR(CheckEach("box.lower", lower, CheckFinite));
      HANNAN_RETURN_IF_ERROR(CheckEach("box.upper", upper, CheckFinite));
      for (int k = 0; k < lower.size(); ++k) {
        if (upper[k] <= lower[k]) {
          return PrependField(MakeElementPath("box.upper", k),
                              Invalid("must exceed the lower bound ", FormatDouble(lower[k]),
                                      ", but is ", FormatDouble(upper[k])));
        }
      }
      return ActionSet::Box({lower.begin(), lower.end()}, {upper.begin(), upper.end()});
    }
    case v1::ActionSet::kSimplex:
      HANNAN_RETURN_IF_ERROR(
          CheckRange("simplex.size", set.simplex().size(), 1, limits::kMaxActions));
      return ActionSet::Simplex(set.simplex().size());
    case v1::ActionSet::kBudget:
      HANNAN_RETURN_IF_ERROR(
          CheckRange("budget.size", set.budget().size(), 1, limits::kMaxActions));
      HANNAN_RETURN_IF_ERROR(CheckPositive("budget.total", set.budget().total()));
      return ActionSet::Budget(set.budget().size(), set.budget().total());
    case v1::ActionSet::KIND_NOT_SET:
      break;
  }
  return Invalid("an action set must be finite, box, simplex or budget");
}

void ToWire(const ContextForm& form, v1::ContextForm& out) {
  out.mutable_names()->Assign(form.names.begin(), form.names.end());
  out.mutable_levels()->Assign(form.levels.begin(), form.levels.end());
}

absl::StatusOr<ContextForm> FromWire(const v1::ContextForm& form) {
  ContextForm parsed{.levels = {form.levels().begin(), form.levels().end()}};
  for (const std::string& name : form.names()) parsed.names.push_back(SanitizeText(name, 100));
  if (parsed.size() > limits::kMaxContextNames || parsed.count() > limits::kMaxLevels) {
    return Invalid("may have at most ", FormatCount(limits::kMaxContextNames, "name"), " and ",
                   FormatCount(limits::kMaxLevels, "level"), ", but has ", parsed.size(), " and ",
                   parsed.count());
  }
  if (parsed.count() * parsed.size() != form.levels_size()) {
    return PrependField("levels", Invalid("has ", FormatCount(form.levels_size(), "number"),
                                          ", but needs one for each of the ", parsed.size(),
                                          " `names` in each level"));
  }
  HANNAN_RETURN_IF_ERROR(CheckEach("levels", form.levels(), CheckFinite));
  return parsed;
}

void ToWire(const Context& context, v1::Context& out) {
  ToWire(context.values, *out.mutable_values());
  ToWire(context.indices, *out.mutable_indices());
}

absl::Status FromWire(const v1::Context& context, const ContextForm& form, Context& out) {
  HANNAN_RETURN_IF_ERROR(FromWire("values", context.values(), out.values));
  HANNAN_RETURN_IF_ERROR(FromWire("indices", context.indices(), out.indices));
  for (const int level : out.indices.cells()) {
    if (level < 0 || level >= form.count()) {
      return Invalid("context has level ", level, ", expected 0 to ", form.count() - 1);
    }
  }
  return absl::OkStatus();
}

void ToWire(const Seat& seat, v1::Seat& out) {
  out.set_player(seat.player);
  ToWire(seat.actions, *out.mutable_actions());
  out.set_feedback(seat.feedback == FeedbackKind::kBandit ? v1::FEEDBACK_KIND_BANDIT
                                                          : v1::FEEDBACK_KIND_VECTOR);
  out.set_rounds(seat.rounds);
  out.set_replicas(static_cast<int>(seat.replicas.count));
  out.set_key(seat.key);
  if (seat.max_delay) out.set_max_delay(*seat.max_delay);
  for (const ActionSet& set : seat.revealed) ToWire(set, *out.add_revealed());
  if (!seat.context.empty()) ToWire(seat.context, *out.mutable_context());
  out.mutable_action_values()->Assign(seat.action_values.begin(), seat.action_values.end());
  if (seat.group_size > 1) out.set_group_size(seat.group_size);
  out.mutable_member_keys()->Assign(seat.more_keys.begin(), seat.more_keys.end());
  if (seat.profile_index) out.set_profile_index(*seat.profile_index);
}

absl::StatusOr<Seat> FromWire(const v1::Seat& seat) {
  HANNAN_ASSIGN_OR_RETURN(ActionSet actions, FromWire(seat.actions()));
  HANNAN_RETURN_IF_ERROR(CheckRange("replicas", seat.replicas(), 1, limits::kMaxReplicas));
  const bool is_bandit = seat.feedback() == v1::FEEDBACK_KIND_BANDIT;
  HANNAN_RETURN_IF_ERROR(CheckRange("max_delay", seat.max_delay(), 0, limits::kMaxDelay));
  std::vector<ActionSet> revealed;
  for (const v1::ActionSet& set : seat.revealed()) {
    HANNAN_ASSIGN_OR_RETURN(revealed.emplace_back(), FromWire(set));
  }
  HANNAN_ASSIGN_OR_RETURN(ContextForm context, FromWire(seat.context()));
  const int group_size = std::max(seat.group_size(), 1);
  if (seat.replicas() % group_size != 0 ||
      (!seat.member_keys().empty() && seat.member_keys_size() != group_size - 1)) {
    return Invalid("group_size is ", group_size, ", which does not match ",
                   FormatCount(seat.replicas(), "replica"), " and ",
                   FormatCount(seat.member_keys_size(), "member key"));
  }
  if (seat.has_profile_index() && !revealed.empty()) {
    HANNAN_RETURN_IF_ERROR(
        CheckRange("profile_index", seat.profile_index(), 0, seat.revealed_size() - 1));
  }
  std::vector<std::vector<std::string>> revealed_labels;
  for (const v1::ActionLabels& entry : seat.revealed_labels()) {
    revealed_labels.emplace_back(entry.labels().begin(), entry.labels().end());
  }
  return Seat{.player = seat.player(),
              .actions = std::move(actions),
              .feedback = is_bandit ? FeedbackKind::kBandit : FeedbackKind::kVector,
              .rounds = seat.rounds(),
              .replicas = {.first = 0, .count = seat.replicas()},
              .key = seat.key(),
              .max_delay = seat.has_max_delay() ? std::optional(seat.max_delay()) : std::nullopt,
              .revealed = std::move(revealed),
              .context = std::move(context),
              .action_values = {seat.action_values().begin(), seat.action_values().end()},
              .more_keys = {seat.member_keys().begin(), seat.member_keys().end()},
              .group_size = group_size,
              .profile_index =
                  seat.has_profile_index() ? std::optional(seat.profile_index()) : std::nullopt,
              .instructions = seat.instructions(),
              .rules = seat.rules(),
              .parameters_json = seat.parameters_json(),
              .labels = {seat.labels().begin(), seat.labels().end()},
              .revealed_labels = std::move(revealed_labels)};
}

void ToWireWithoutReport(int round, const Actions& actions, v1::Action& out) {
  out.set_round(round);
  ToWire(actions.indices, *out.mutable_indices());
  ToWire(actions.points, *out.mutable_points());
  out.clear_report();
}

void ToWire(int round, const Actions& actions, v1::Action& out) {
  ToWireWithoutReport(round, actions, out);
  if (actions.reported) ToWire(actions.report, *out.mutable_report());
}

absl::Status FromWire(const v1::Action& action, const ActionSet& set, Actions& out) {
  if (set.finite() ? !action.points().empty() : !action.indices().empty()) {
    return Invalid("this seat has ", set.ToString(), ", so it sends `",
                   set.finite() ? "indices" : "points", "` only");
  }
  HANNAN_RETURN_IF_ERROR(FromWire("indices", action.indices(), out.indices));
  HANNAN_RETURN_IF_ERROR(FromWire("points", action.points(), out.points));
  out.reported = !action.report().empty();
  if (out.reported) {
    out.AllocateReport(set);
    HANNAN_RETURN_IF_ERROR(FromWire("report", action.report(), out.report));
  }
  return CheckFeasible(set, out);
}

void ToWire(const Feedback& feedback, v1::Feedback& out) {
  out.set_round(feedback.round);
  ToWire(feedback.values, *out.mutable_values());
  out.clear_source_rounds();
  if (feedback.source_rounds != nullptr) {
    ToWire(*feedback.source_rounds, *out.mutable_source_rounds());
  }
  out.clear_profile();
  if (feedback.profile == nullptr) return;
  for (const Actions& actions : *feedback.profile) {
    ToWireWithoutReport(feedback.round, actions, *out.add_profile());
  }
}

FeedbackReader::FeedbackReader(const Seat& seat)
    : seat_(seat),
      values_(seat.feedback_rows(), seat.replicas.count),
      source_rounds_(seat.max_delay ? 1 : 0, seat.replicas.count) {
  for (const ActionSet& set : seat.revealed) profile_.emplace_back(set, seat.replicas.count);
}

absl::StatusOr<Feedback> FeedbackReader::Read(const v1::Feedback& feedback, bool own_action) {
  HANNAN_RETURN_IF_ERROR(FromWire("values", feedback.values(), values_));
  HANNAN_RETURN_IF_ERROR(FromWire("source_rounds", feedback.source_rounds(), source_rounds_));
  if (feedback.round() < 1) {
    return Invalid("feedback has round ", feedback.round(), ", expected at least 1");
  }
  if (feedback.profile_size() != std::ssize(profile_)) {
    return Invalid("feedback has ", FormatCount(feedback.profile_size(), "action"),
                   " in `profile`, expected ", profile_.size());
  }
  for (const int round : source_rounds_.cells()) {
    if (round < 0) {
      return Invalid("feedback has ", round, " in `source_rounds`, expected at least 0");
    }
  }
  for (int i = 0; i < feedback.profile_size(); ++i) {
    HANNAN_RETURN_IF_ERROR(FromWire(feedback.profile(i), seat_.revealed[i], profile_[i]));
  }
  return Feedback{feedback.round(), values_, own_action,
                  seat_.max_delay ? &source_rounds_ : nullptr,
                  profile_.empty() ? nullptr : &profile_};
}

std::string GetLearnerName(const v1::Learner& learner) {
  const auto* field = v1::Learner::descriptor()->FindFieldByNumber(learner.rule_case());
  return field == nullptr ? "" : std::string(field->name());
}

absl::Status LengthMismatchError(const char* field, Index length, Index rows, Index replicas) {
  return Invalid("expected ", FormatCount(rows * replicas, "value"), " in `", field, "` (", rows,
                 " for each of ", FormatCount(replicas, "replica"), "), got ", length);
}

}  // namespace hannan
