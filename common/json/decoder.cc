#include "common/json/decoder.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

bool IsInt32(double value) {
  return std::abs(value) <= std::numeric_limits<std::int32_t>::max() && value == std::floor(value);
}

// Builds a JsonAnswer from the events of RapidJSON's reader, which stops when one returns false.
class AnswerBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, AnswerBuilder> {
 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the base class uses CRTP.
  bool StartObject() { return !std::exchange(is_in_object_, true) || Default(); }
  bool EndObject(rapidjson::SizeType /*member_count*/) { return true; }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_.assign(text, size);
    numbers_ = nullptr;
    if (key_ == "action") numbers_ = &answer_.action.emplace();
    if (key_ == "report") numbers_ = &answer_.report.emplace();
    if (numbers_ != nullptr || key_ == "round" || key_ == "observed" || key_ == "unsupported") {
      return true;
    }
    return Fail("unknown field ", QuoteText(key_), ". ",
                FormatSuggestion(SanitizeText(key_, 50),
                                 {"action", "observed", "report", "round", "unsupported"}));
  }

  bool StartArray() {
    if (numbers_ == nullptr) return Default();
    if (++depth_ > 2) return Fail("`", key_, "` has more than 2 levels of arrays; remove one");
    if (depth_ == 2 && numbers_->depth == 1 && !numbers_->values.empty()) return FailMixedDepths();
    numbers_->depth = std::max(numbers_->depth, depth_);
    return true;
  }

  bool EndArray(rapidjson::SizeType element_count) {
    if (depth_-- == 1 || numbers_->values.size() == ++numbers_->row_count * element_count) {
      return true;
    }
    return Fail("the arrays in `", key_, "` differ in length; give every replica all components");
  }

  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    double value = 0;
    if (std::from_chars(text, text + size, value).ec != std::errc()) {
      return Fail(QuoteText({text, size}), " is outside the range of a 64-bit float");
    }
    if (numbers_ != nullptr) return AddNumber(value);
    if (key_ == "round" && IsInt32(value) && value >= 1) {
      answer_.round = static_cast<int>(value);
    } else if (key_ == "observed" && IsInt32(value) && value >= 0) {
      answer_.observed = static_cast<int>(value);
    } else {
      return Default();
    }
    return true;
  }

  // JSON has no infinity, so null in a report is the logarithm of 0.
  bool Null() { return key_ == "report" && depth_ > 0 ? AddNumber(-HUGE_VAL) : Default(); }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (key_ != "unsupported") return Default();
    answer_.unsupported = SanitizeText({text, size}, 1000);
    return true;
  }

  // Called for a value of the wrong type.
  bool Default() {
    if (key_.empty()) return Fail(R"(expected a JSON object, such as {"action": [0]})");
    if (numbers_ != nullptr) return Fail("`", key_, "` must hold only numbers");
    if (key_ == "unsupported") return Fail("`unsupported` must be a string with the reason");
    return Fail("`", key_, "` must be an integer of at least ", key_ == "round" ? 1 : 0);
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  JsonAnswer& answer() { return answer_; }
  const absl::Status& status() const { return status_; }

 private:
  bool AddNumber(double value) {
    if (depth_ != numbers_->depth) return FailMixedDepths();
    numbers_->values.push_back(value);
    return true;
  }

  bool FailMixedDepths() {
    return Fail("`", key_, "` mixes numbers and arrays; give every replica the same shape");
  }

  template <class... Parts>
  bool Fail(const Parts&... parts) {
    status_ = Invalid(parts...);
    return false;
  }

  JsonAnswer answer_;
  absl::Status status_;
  bool is_in_object_ = false;
  std::string key_;
  JsonNumbers* numbers_ = nullptr;  // The field of answer_ that key_ names, if it is an array.
  int depth_ = 0;
};

std::string DescribeShape(const JsonNumbers& numbers) {
  const auto value_count = std::ssize(numbers.values);
  if (numbers.depth == 0) return "one number";
  if (numbers.depth == 1) return "an array of " + FormatCount(value_count, "number");
  const auto row_count = static_cast<long long>(numbers.row_count);
  return absl::StrCat(FormatCount(row_count, "array"), " of ",
                      FormatCount(value_count / row_count, "number"));
}

// An array of one number may be written as that number, as R and MATLAB do by default.
absl::Status CheckShape(const char* field, const JsonNumbers& numbers, int replica_count,
                        int component_count) {
  if (std::ssize(numbers.values) == std::int64_t{replica_count} * component_count &&
      (numbers.depth == 2 ? std::cmp_equal(numbers.row_count, replica_count)
                          : component_count == 1)) {
    return absl::OkStatus();
  }
  return Invalid(
      "`", field, "` has ", DescribeShape(numbers), "; send an array with ",
      component_count == 1 ? "one number" : "an array of " + FormatCount(component_count, "number"),
      " for each of ", FormatCount(replica_count, "replica"));
}

// Transposes `numbers`, which are [replica][component], into `out`.
absl::Status DecodeRows(const char* field, const JsonNumbers& numbers, int replica_count,
                        int component_count, google::protobuf::RepeatedField<double>& out) {
  HANNAN_RETURN_IF_ERROR(CheckShape(field, numbers, replica_count, component_count));
  for (int k = 0; k < component_count; ++k) {
    for (int replica = 0; replica < replica_count; ++replica) {
      out.Add(numbers.values[replica * component_count + k]);
    }
  }
  return absl::OkStatus();
}

// Returns the number of actions of a finite set, or of components of a continuous one.
int GetActionSetSize(const v1::ActionSet& set) {
  return std::max(
      {set.finite().count(), set.box().lower_size(), set.simplex().size(), set.budget().size()});
}

}  // namespace

absl::StatusOr<JsonAnswer> ParseJsonAnswer(std::string_view text) {
  // Numbers go through from_chars, which rounds correctly. Python writes log(0) as -Infinity.
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  rapidjson::MemoryStream stream(text.data(), text.size());
  AnswerBuilder builder;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  HANNAN_RETURN_IF_ERROR(builder.status());
  if (!result.IsError() && stream.Tell() == text.size()) return std::move(builder.answer());
  std::string reason = result.IsError() ? GetParseError_En(result.Code()) : "Null character.";
  reason.pop_back();
  return absl::DataLossError(
      absl::StrCat(QuoteText(text), " is not JSON (byte ", stream.Tell() + 1, ": ", reason, ")"));
}

absl::Status DecodeJsonAction(const JsonAnswer& answer, const v1::Seat& seat, int round,
                              v1::Action& out) {
  if (!answer.action) return Invalid(R"(`action` is missing; send {"action": [...]})");
  const int size = GetActionSetSize(seat.actions());
  out.Clear();
  out.set_round(round);
  if (seat.actions().has_finite()) {
    HANNAN_RETURN_IF_ERROR(CheckShape("action", *answer.action, seat.replicas(), 1));
    for (const double value : answer.action->values) {
      if (!IsInt32(value)) {
        return Invalid("`action` has ", FormatDouble(value), "; send an integer from 0 to ",
                       size - 1);
      }
      out.add_indices(static_cast<std::int32_t>(value));
    }
  } else {
    HANNAN_RETURN_IF_ERROR(
        DecodeRows("action", *answer.action, seat.replicas(), size, *out.mutable_points()));
  }
  if (!answer.report) return absl::OkStatus();
  return DecodeRows("report", *answer.report, seat.replicas(), size, *out.mutable_report());
}

}  // namespace hannan
