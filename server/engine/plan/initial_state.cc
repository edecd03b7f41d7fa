#include "server/engine/plan/initial_state.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/text.h"
#include "server/engine/formats/state_file.h"

namespace hannan {
namespace {

absl::StatusOr<const StateArray*> FindLearnerArray(const SavedState& default_state,
                                                   const std::string& name) {
  if (const StateArray* array = FindArray(default_state, name)) return array;
  std::vector<std::string> names;
  for (const StateArray& array : default_state) names.push_back(array.name);
  return Invalid("this learner has no array ", QuoteText(name), "; it has ",
                 absl::StrJoin(names, ", "));
}

std::vector<double> FlattenNumbers(const google::protobuf::Value& value) {
  if (!value.has_list_value()) return {value.has_number_value() ? value.number_value() : NAN};
  std::vector<double> numbers;
  for (const auto& element : value.list_value().values()) {
    numbers.append_range(FlattenNumbers(element));
  }
  return numbers;
}

}  // namespace

absl::StatusOr<InitialState> InitialState::Read(const v1::Start& spec, const GameFiles& files,
                                                const SavedState& default_state,
                                                Index member_count) {
  const std::array source_fields = {!spec.values().empty(), !spec.each().values().empty(),
                                    spec.has_uniform(), !spec.from().empty()};
  if (std::ranges::count(source_fields, true) != 1) {
    return Invalid("needs exactly one of `values`, `each`, `uniform` and `from`");
  }
  if (default_state.empty()) return Invalid("this learner has no state; remove it");
  InitialState start;
  start.spec_ = spec;
  if (!spec.from().empty()) {
    if (!spec.array().empty()) {
      return PrependField(
          "array", Invalid("cannot be combined with `from`, which sets every array in the file"));
    }
    HANNAN_ASSIGN_OR_RETURN(const auto* file, PrependField("from", FindFile(files, spec.from())));
    HANNAN_RETURN_IF_ERROR(PrependField("from", start.ReadFile(*file, default_state)));
    if (start.stored_member_count_ == member_count) return start;
    return PrependField(
        "from", Invalid(file->name, " holds the state of ",
                        FormatCount(start.stored_member_count_, "player"), ", but this seat plays ",
                        member_count, "; use the same `count` and `group` as in that match"));
  }
  if (spec.shift() != 0) return PrependField("shift", Invalid("needs `from`"));
  HANNAN_ASSIGN_OR_RETURN(
      const StateArray* array,
      PrependField("array",
                   FindLearnerArray(default_state,
                                    spec.array().empty() ? default_state[0].name : spec.array())));
  start.arrays_ = {{array->name, array->shape}};
  if (spec.has_uniform()) {
    HANNAN_RETURN_IF_ERROR(CheckFinite("uniform.lower", spec.uniform().lower()));
    HANNAN_RETURN_IF_ERROR(CheckRange("uniform.upper", spec.uniform().upper(),
                                      spec.uniform().lower(), limits::kMaxMagnitude));
  } else if (!spec.values().empty()) {
    HANNAN_RETURN_IF_ERROR(
        PrependField("values", start.AddValues({spec.values().begin(), spec.values().end()})));
  } else if (spec.each().values_size() * array->width() > limits::kMaxGameFileBytes / 8) {
    return PrependField("each", Invalid("describes more than 1 GB of states; give fewer"));
  }
  for (int n = 0; n < spec.each().values_size(); ++n) {
    HANNAN_RETURN_IF_ERROR(PrependField(MakeElementPath("each", n),
                                        start.AddValues(FlattenNumbers(spec.each().values(n)))));
  }
  return start;
}

absl::Status InitialState::AddValues(const std::vector<double>& values) {
  StateArray& array = arrays_[0];
  const Index count = std::ssize(values);
  if (count != 1 && count != array.shape.back() && count != array.width()) {
    return Invalid("has ", FormatCount(count, "number"), ", but `", array.name, "` has the shape (",
                   absl::StrJoin(array.shape, ", "), "); give ", array.shape.back());
  }
  for (const double value : values) HANNAN_RETURN_IF_ERROR(CheckFinite("", value));
  for (Index i = 0; i < array.width(); ++i) array.cells.push_back(values[i % count]);
  return absl::OkStatus();
}

absl::Status InitialState::ReadFile(const InputFile& file, const SavedState& default_state) {
  HANNAN_ASSIGN_OR_RETURN(SavedState stored, ReadStateFile(file));
  for (StateArray& array : stored) {
    if (array.name == kRoundArray) {
      rounds_ = static_cast<int>(
          std::clamp<double>(std::ranges::max(array.cells), 0, limits::kMaxRounds));
      continue;
    }
    if (array.name == kMemberArray) {
      stored_member_count_ =
          static_cast<Index>(std::clamp<double>(array.cells.back(), 0, limits::kMaxPlayers)) + 1;
      if (array.replicas() % stored_member_count_ == 0) continue;
      return Invalid(file.name, " has ", FormatCount(array.replicas(), "record"),
                     ", expected a multiple of its ", stored_member_count_, " members");
    }
    const auto expected = FindLearnerArray(default_state, array.name);
    if (!expected.ok()) {
      return Invalid(file.name,
                     " holds the state of another learner: ", expected.status().message());
    }
    if (array.width() != (*expected)->width() ||
        (array.shape.size() > 1 && array.shape != (*expected)->shape)) {
      return Invalid(file.name, " has `", array.name, "` of shape (",
                     absl::StrJoin(array.shape, ", "), "), but this seat needs (",
                     absl::StrJoin((*expected)->shape, ", "),
                     "); use the same actions and feedback");
    }
    array.shape = (*expected)->shape;
    arrays_.push_back(std::move(array));
  }
  return arrays_.empty() ? Invalid(file.name, " holds no state") : absl::OkStatus();
}

SavedState InitialState::GetSavedState(const Seat& seat, Index first_member) const {
  const ReplicaRange replicas = seat.replicas;
  const Index replica_count = replicas.count / seat.group_size;  // Of each member.
  SavedState state;
  for (const StateArray& source : arrays_) {
    StateArray& array = state.emplace_back(StateArray{source.name, source.shape});
    array.cells.resize(replicas.count * array.width());
    const Index stored_count = source.replicas() / stored_member_count_;
    for (Index lane = 0; !spec_.has_uniform() && lane < replicas.count; ++lane) {
      const Index member = (first_member + lane / replica_count) % stored_member_count_;
      const Index r =
          replicas.first + lane % replica_count + spec_.shift() % stored_count + stored_count;
      std::ranges::copy(source.replica_cells(member * stored_count + r % stored_count),
                        array.replica_cells(lane).begin());
    }
  }
  if (spec_.has_uniform()) {
    UniformStream draws(seat.keys(), Purpose::kStart, 1, replicas);
    const double lower = spec_.uniform().lower();
    const Index width = state[0].width();
    for (Index i = 0; i < width; ++i) {
      const double* uniform = draws.At(static_cast<int>(i) + 1);
      for (Index r = 0; r < replicas.count; ++r) {
        state[0].cells[r * width + i] = lower + (spec_.uniform().upper() - lower) * uniform[r];
      }
    }
  }
  return state;
}

absl::StatusOr<PayoffSummary> SummarizePayoffs(const Game& game, int player) {
  if (game.matched_game() != nullptr) {
    return SummarizePayoffs(*game.matched_game(), game.role(player).payoff_role);
  }
  const std::vector<const Game*> state_games =
      game.states().empty() ? std::vector{&game} : game.states();
  const Index actions = game.role(player).actions.size;
  std::vector<double> means(actions);
  double max_payoff = -HUGE_VAL;
  for (const Game* state_game : state_games) {
    const auto table = GetPayoffTable(*state_game);
    if (table == nullptr) {
      return Invalid("needs a game that is small enough for a payoff table");
    }
    const std::span<const double> rows = table->rows(player);
    const Index term_count = std::ssize(rows) / actions * std::ssize(state_games);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      means[i % actions] += rows[i] / static_cast<double>(term_count);
    }
    max_payoff = std::max(max_payoff, std::ranges::max(rows));
  }
  return PayoffSummary{std::move(means), max_payoff};
}

}  // namespace hannan
