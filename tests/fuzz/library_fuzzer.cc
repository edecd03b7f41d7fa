// Calls the C interface in any order, with any numbers in its arrays. Every failure must have a
// message, every array must be as large as its shape, and a finished match must have results.
#include <cstring>

#include "hannan/v1/library.pb.h"
#include "library/hannan.h"
#include "server/engine/base/json.h"
#include "tests/fuzz/fuzz.h"

namespace hannan {
namespace {

using MatchHandle = std::unique_ptr<hannan_match, decltype(&hannan_close)>;

constexpr const char* kSpecs[] = {
    "game: shapley, trace: [action, payoff, strategy]",
    "game: shapley, action_error: 0.2, feedback: {reveal_actions: true, delay: {max: 2}}",
    "game: {cournot: {intercept: 9, slope: 1, costs: [1, 2], capacities: [4, 4]}}",
    kPrivateValuesGame,
    kBudgetsGame,
    kObservedStatesGame,
    "game: {mechanism: {vectors: true, players: [{count: 2, actions: {finite: {count: 3}}, "
    "context: {names: [v], levels: [0, 1]}}]}}",
    "game: {mechanism: {gains: true, regret: true, players: [{count: 2, actions: {box: {lower: "
    "[0], upper: [9]}}}]}}"};

bool CheckCallResult(bool succeeded) {
  Require(succeeded || std::strlen(hannan_error()) > 0);
  return succeeded;
}

std::string ConsumeOptions(FuzzedDataProvider& input, const Path& output_directory) {
  v1::LibraryOptions options;
  const int seat = input.ConsumeIntegralInRange(-3, 2);
  if (seat == -3) options.set_every_seat("all");
  if (seat >= -1) (*options.mutable_seats())[seat] = "one";
  if (input.ConsumeBool()) options.set_out(output_directory.string());
  options.set_threads(1);
  options.set_reads_context(input.ConsumeIntegralInRange(0, 7) < 7);
  options.set_describe_only(input.ConsumeIntegralInRange(0, 7) == 7);
  return ToJson(options, false);
}

std::int64_t CountCells(const hannan_array& array) {
  std::int64_t cell_count = 1;
  for (int axis = 0; axis < array.axes; ++axis) cell_count *= array.shape[axis];
  return cell_count;
}

// Reads every byte, so that AddressSanitizer checks the array's bounds.
void ReadAllCells(const hannan_array& array) {
  std::ignore = BytesToString(static_cast<const std::uint8_t*>(array.data), 8 * CountCells(array));
}

void ReadAndWriteArray(FuzzedDataProvider& input, hannan_match* match) {
  const int name = input.ConsumeIntegralInRange<int>(-1, HANNAN_STATE_TRACE + 1);
  hannan_array array;
  if (!CheckCallResult(hannan_get(match, name, input.ConsumeIntegralInRange(-1, 2), &array) == 0)) {
    return;
  }
  ReadAllCells(array);
  if (name >= HANNAN_FINAL) return;
  const auto first = input.ConsumeIntegralInRange<std::int64_t>(0, CountCells(array) - 1);
  const double number = ConsumeNumber(input);
  for (std::int64_t cell = first; cell < CountCells(array); ++cell) {
    if (array.integers != 0) {
      static_cast<std::int64_t*>(array.data)[cell] = std::llround(number);
    } else {
      static_cast<double*>(array.data)[cell] = number;
    }
  }
}

void StepMatch(hannan_match* match) {
  const int request = hannan_step(match);
  if (!CheckCallResult(request != HANNAN_ERROR) || request != HANNAN_DONE) return;
  hannan_array results;
  Require(hannan_get(match, HANNAN_FINAL, 0, &results) == 0);
  ReadAllCells(results);
}

// `match` and `other` may be null.
void CallFunction(FuzzedDataProvider& input, MatchHandle& match, MatchHandle& other,
                  const Path& directory) {
  switch (input.ConsumeIntegralInRange(0, 15)) {
    case 0:
      other.reset(hannan_again(match.get(), input.ConsumeIntegral<std::uint8_t>()));
      CheckCallResult(other != nullptr);
      break;
    case 1:
      return match.swap(other);
    case 2:
      CheckCallResult(hannan_stop(match.get(), input.ConsumeRandomLengthString(8).c_str()) == 0);
      break;
    case 3:
      CheckCallResult(hannan_text(match.get(), input.PickValueInArray(
                                                   {"summary", "description", ""})) != nullptr);
      break;
    case 4:
      CheckCallResult(hannan_save(match.get(), (directory / "saved").c_str()) == 0);
      break;
    case 5: {
      const int player = input.ConsumeIntegralInRange(-1, 2);
      const int index = input.ConsumeIntegralInRange(-1, 3);
      hannan_key(match.get(), player);
      hannan_array array;
      if (CheckCallResult(hannan_state(match.get(), player, index, &array) != nullptr)) {
        ReadAllCells(array);
      }
      break;
    }
    case 6:
    case 7:
    case 8:
    case 9:
      return ReadAndWriteArray(input, match.get());
    default:
      return StepMatch(match.get());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const TemporaryDirectory directory;
  FuzzedDataProvider input(data, size);
  const char* fields = input.PickValueInArray(kSpecs);
  const std::string spec = absl::StrCat(
      "{rounds: 4, seed: 1, replicas: ", input.PickValueInArray({1, 9}), ", ", fields, "}");
  MatchHandle match(
      hannan_open(spec.c_str(), ConsumeOptions(input, directory.path / "out").c_str()),
      hannan_close);
  if (!CheckCallResult(match != nullptr)) return 0;
  MatchHandle other(nullptr, hannan_close);
  while (input.remaining_bytes() > 0) CallFunction(input, match, other, directory.path);
  return 0;
}

}  // namespace hannan
