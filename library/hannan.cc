// The C functions. Each converts an error status or an exception to its failure value.
#include "library/hannan.h"

#include <bit>
#include <cstdlib>
#include <new>

#include "absl/strings/str_join.h"
#include "client/learners/learners.h"
#include "common/simd.h"
#include "common/text.h"
#include "library/match_setup.h"
#include "library/stepper.h"
#include "server/engine/base/json.h"
#include "server/store/sweep/stored_sweep.h"

struct hannan_match {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<hannan::Stepper> stepper;
  std::string text;
};

struct hannan_sweep {  // NOLINT(readability-identifier-naming)
  hannan::StoredSweep stored;
  std::string description;
  std::vector<hannan::Estimate> curves;
};

namespace hannan {
namespace {

thread_local std::string last_error;
thread_local const char* last_error_text = "";

void SetLastError(const char* message) noexcept {
  try {
    last_error_text = (last_error = message).c_str();
  } catch (...) {
    last_error_text = "out of memory";
  }
}

struct Argument {
  const char* name;
  const void* pointer;
};

// Returns the value of the StatusOr that `call` returns. Returns `failure` for an error, an
// exception, or a null pointer in `required`. An exception also fails `match`, unless that is null.
template <class Result, class Call>
Result Guard(const char* function, std::initializer_list<Argument> required, Result failure,
             const Call& call, hannan_match* match = nullptr) noexcept {
  try {
    for (const Argument& argument : required) {
      if (argument.pointer != nullptr) continue;
      SetLastError(absl::StrCat(function, ": `", argument.name, "` is NULL").c_str());
      return failure;
    }
    const absl::StatusOr<Result> result = call();
    if (result.ok()) return *result;
    SetLastError(std::string(result.status().message()).c_str());
    return failure;
  } catch (const std::bad_alloc&) {
    SetLastError("out of memory");
  } catch (const std::exception& error) {
    SetLastError(error.what());
  } catch (...) {
    SetLastError("an unknown failure");
  }
  if (match != nullptr) match->stepper->MarkFailed();
  return failure;
}

template <class Message>
absl::StatusOr<Message> ParseArgument(const char* name, const char* json) {
  Message message;
  const absl::Status status = FromJson(json, message, UnknownFields::kReject);
  if (status.ok()) return message;
  return Invalid("`", name, "` is not ", Message::descriptor()->name(),
                 " as JSON: ", status.message());
}

absl::StatusOr<int> ToReturnCode(const absl::Status& status) {
  HANNAN_RETURN_IF_ERROR(status);
  return 0;
}

absl::StatusOr<hannan_match*> WrapStepper(absl::StatusOr<std::unique_ptr<Stepper>> stepper) {
  HANNAN_RETURN_IF_ERROR(stepper.status());
  return new hannan_match{*std::move(stepper), {}};
}

absl::StatusOr<hannan_match*> OpenMatch(const char* spec, const char* json) {
  static const absl::Status simd =
      std::getenv("HANNAN_SIMD") ? SetSimdTarget(std::getenv("HANNAN_SIMD")) : absl::OkStatus();
  if (!simd.ok()) return Invalid("HANNAN_SIMD: ", simd.message());
  HANNAN_ASSIGN_OR_RETURN(auto options,
                          ParseArgument<v1::LibraryOptions>("options", json ? json : "{}"));
  HANNAN_ASSIGN_OR_RETURN(PlanPtr plan, CreateLibraryPlan(spec ? spec : "", options));
  options.clear_files();  // The plan has them.
  return WrapStepper(Stepper::Start(std::move(plan), std::move(options), nullptr));
}

absl::StatusOr<std::string> GetText(const Stepper& stepper, std::string_view name) {
  if (name == "description") return ToJson(DescribeMatch(stepper.plan()), false);
  if (name == "transcripts") return stepper.FormatTranscripts();
  if (name == "player_names") {
    google::protobuf::ListValue names;
    for (const std::string& player_name : stepper.plan().game().ListPlayerNames()) {
      names.add_values()->set_string_value(player_name);
    }
    return ToJson(names, false);
  }
  if (name != "summary") {
    return Invalid("there is no text called ", QuoteText(name),
                   "; expected description, summary, transcripts or player_names");
  }
  HANNAN_ASSIGN_OR_RETURN(const v1::Summary summary, stepper.GetSummary());
  return ToJson(summary, false);
}

}  // namespace
}  // namespace hannan

// NOLINTBEGIN(google-global-names-in-headers): the unity file makes this one look like a header.
using hannan::Guard;
using hannan::ToReturnCode;
// NOLINTEND(google-global-names-in-headers)

int hannan_interface() { return HANNAN_INTERFACE; }

const char* hannan_error() { return hannan::last_error_text; }

hannan_match* hannan_open(const char* spec, const char* options) {
  return Guard<hannan_match*>(__func__, {}, nullptr,
                              [&] { return hannan::OpenMatch(spec, options); });
}

hannan_match* hannan_again(const hannan_match* match, uint64_t seed) {
  const auto call = [&] { return hannan::WrapStepper(match->stepper->CloneWithSeed(seed)); };
  return Guard<hannan_match*>(__func__, {{"match", match}}, nullptr, call);
}

void hannan_close(hannan_match* match) { delete match; }

int hannan_step(hannan_match* match) {
  const auto call = [&] { return match->stepper->Step(); };
  return Guard<int>(__func__, {{"match", match}}, HANNAN_ERROR, call, match);
}

int hannan_transcribe(hannan_match* match, const char* entry) {
  const auto call = [&]() -> absl::StatusOr<int> {
    HANNAN_ASSIGN_OR_RETURN(const auto message,
                            hannan::ParseArgument<hannan::v1::TranscriptEntry>("entry", entry));
    return ToReturnCode(match->stepper->Transcribe(message));
  };
  return Guard<int>(__func__, {{"match", match}, {"entry", entry}}, HANNAN_ERROR, call, match);
}

int hannan_stop(hannan_match* match, const char* reason) {
  const auto call = [&] {
    return ToReturnCode(match->stepper->Stop(absl::CancelledError(reason)));
  };
  return Guard<int>(__func__, {{"match", match}, {"reason", reason}}, HANNAN_ERROR, call, match);
}

uint64_t hannan_key(const hannan_match* match, int player) {
  if (match == nullptr || player >= match->stepper->plan().seat_count()) return 0;
  return player < 0 ? match->stepper->plan().game_key() : match->stepper->plan().seat_key(player);
}

int hannan_get(hannan_match* match, int name, int player, hannan_array* array) {
  const auto call = [&]() -> absl::StatusOr<int> {
    HANNAN_ASSIGN_OR_RETURN(*array, match->stepper->GetArray(name, player));
    return 0;
  };
  return Guard<int>(__func__, {{"match", match}, {"array", array}}, HANNAN_ERROR, call, match);
}

const char* hannan_state(hannan_match* match, int player, int index, hannan_array* array) {
  const auto call = [&]() -> absl::StatusOr<const char*> {
    HANNAN_ASSIGN_OR_RETURN(const auto* state, match->stepper->GetState(player, index));
    *array = {const_cast<double*>(state->cells.data()), 0, 2, {state->replicas(), state->width()}};
    match->text = absl::StrCat(R"({"name": ")", state->name, R"(", "shape": [)",
                               absl::StrJoin(state->shape, ", "), "]}");
    return match->text.c_str();
  };
  return Guard<const char*>(__func__, {{"match", match}, {"array", array}}, nullptr, call, match);
}

const char* hannan_text(hannan_match* match, const char* name) {
  const auto call = [&]() -> absl::StatusOr<const char*> {
    HANNAN_ASSIGN_OR_RETURN(match->text, hannan::GetText(*match->stepper, name));
    return match->text.c_str();
  };
  return Guard<const char*>(__func__, {{"match", match}, {"name", name}}, nullptr, call, match);
}

int hannan_save(hannan_match* match, const char* directory) {
  const auto call = [&] { return ToReturnCode(match->stepper->Save(directory)); };
  return Guard<int>(__func__, {{"match", match}, {"directory", directory}}, HANNAN_ERROR, call,
                    match);
}

hannan_sweep* hannan_sweep_open(const char* directory, int writable) {
  const auto call = [&]() -> absl::StatusOr<hannan_sweep*> {
    HANNAN_ASSIGN_OR_RETURN(
        auto stored,
        hannan::StoredSweep::Open(directory, writable != 0, hannan::GetBuiltInLearnerFactory()));
    return new hannan_sweep{std::move(stored), {}, {}};
  };
  return Guard<hannan_sweep*>(__func__, {{"directory", directory}}, nullptr, call);
}

void hannan_sweep_close(hannan_sweep* sweep) { delete sweep; }

const char* hannan_sweep_describe(hannan_sweep* sweep) {
  const auto call = [&]() -> absl::StatusOr<const char*> {
    HANNAN_ASSIGN_OR_RETURN(const auto description, sweep->stored.Describe());
    return (sweep->description = hannan::ToJson(description, false)).c_str();
  };
  return Guard<const char*>(__func__, {{"sweep", sweep}}, nullptr, call);
}

int64_t hannan_sweep_read(hannan_sweep* sweep, int curves, const hannan_sweep_row** rows) {
  static_assert(sizeof(hannan_sweep_row) == sizeof(hannan::Estimate));
  const auto call = [&]() -> absl::StatusOr<int64_t> {
    if (curves != 0) {
      HANNAN_ASSIGN_OR_RETURN(sweep->curves, sweep->stored.ListCurves());
    }
    const auto& estimates = curves != 0 ? sweep->curves : sweep->stored.final_estimates();
    *rows = reinterpret_cast<const hannan_sweep_row*>(estimates.data());
    return std::ssize(estimates);
  };
  return Guard<int64_t>(__func__, {{"sweep", sweep}, {"rows", static_cast<const void*>(rows)}},
                        HANNAN_ERROR, call);
}

int hannan_sweep_write(hannan_sweep* sweep, const char* directory) {
  const auto call = [&] { return ToReturnCode(sweep->stored.WriteOutputs(directory)); };
  return Guard<int>(__func__, {{"sweep", sweep}, {"directory", directory}}, HANNAN_ERROR, call);
}

int hannan_sweep_begin(hannan_sweep* sweep, const char* plan) {
  const auto call = [&]() -> absl::StatusOr<int> {
    HANNAN_ASSIGN_OR_RETURN(auto message,
                            hannan::ParseArgument<hannan::v1::SweepPlan>("plan", plan));
    return sweep->stored.BeginStudy(std::move(message));
  };
  return Guard<int>(__func__, {{"sweep", sweep}, {"plan", plan}}, HANNAN_ERROR, call);
}

int hannan_sweep_append(hannan_sweep* sweep, const char* record) {
  const auto call = [&]() -> absl::StatusOr<int> {
    HANNAN_ASSIGN_OR_RETURN(auto message,
                            hannan::ParseArgument<hannan::v1::JobRecord>("record", record));
    return ToReturnCode(sweep->stored.AppendCell(std::move(message)));
  };
  return Guard<int>(__func__, {{"sweep", sweep}, {"record", record}}, HANNAN_ERROR, call);
}

int hannan_sweep_pool(int cell_count, int key_count, const double* values, const int64_t* keys,
                      double* pooled) {
  const auto call = [&]() -> absl::StatusOr<int> {
    if (cell_count < 1 || key_count < 2) {
      return hannan::Invalid("hannan_sweep_pool: expected cell_count >= 1 and key_count >= 2, got ",
                             cell_count, " and ", key_count);
    }
    std::vector<hannan::PoolMember> members(cell_count);
    for (std::size_t i = 0; i < members.size(); ++i) {
      members[i] = {values[2 * i], values[2 * i + 1], std::span(keys + i * key_count, key_count)};
    }
    std::ranges::copy(std::bit_cast<std::array<double, 5>>(hannan::PoolCells(members)), pooled);
    return 0;
  };
  return Guard<int>(__func__, {{"values", values}, {"keys", keys}, {"pooled", pooled}},
                    HANNAN_ERROR, call);
}
