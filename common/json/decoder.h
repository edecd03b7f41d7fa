#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hannan/v1/play.pb.h"

namespace hannan {

// A number, an array of numbers, or an array of equally long arrays of numbers.
struct JsonNumbers {
  std::vector<double> values;  // In the order of the text.
  int depth = 0;               // The levels of arrays: 0, 1 or 2.
  std::size_t row_count = 0;   // The number of inner arrays, if `depth` is 2.
};

// An agent's message in docs/json-protocol.md: a line of its output, or a request's body.
struct JsonAnswer {
  std::optional<int> round;
  std::optional<int> observed;
  std::optional<JsonNumbers> action;
  std::optional<JsonNumbers> report;
  std::optional<std::string> unsupported;
};

// Returns DataLossError if `text` is not JSON, and InvalidArgumentError, with the fix, unless it is
// an object with only those fields. It stops at the first value that is nested too deeply.
absl::StatusOr<JsonAnswer> ParseJsonAnswer(std::string_view text);

// Writes the action and report of `answer` to `out`. Returns InvalidArgumentError if the action is
// missing or an array's shape does not fit `seat`. It does not check that the action is feasible.
absl::Status DecodeJsonAction(const JsonAnswer& answer, const v1::Seat& seat, int round,
                              v1::Action& out);

}  // namespace hannan
