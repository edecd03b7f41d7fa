#include "server/engine/spec/yaml_scalar.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::StatusOr<int> ReadInt(const std::string& text) {
  const double value = ReadDouble(text).value_or(0.5);
  if (value != std::floor(value)) return Invalid("expected an integer, not ", QuoteText(text));
  if (std::abs(value) > limits::kMaxRounds) {
    return Invalid(QuoteText(text), " is too large; the magnitude of an integer may be at most ",
                   limits::kMaxRounds);
  }
  return static_cast<int>(value);
}

absl::StatusOr<int> ReadEnum(const std::string& text,
                             const google::protobuf::EnumDescriptor& type) {
  const std::vector<std::string> names = GetYamlEnumNames(type);
  if (const auto found = std::ranges::find(names, text); found != names.end()) {
    return type.value(static_cast<int>(1 + found - names.begin()))->number();
  }
  return Invalid("unknown value ", QuoteText(text), ". ", FormatSuggestion(text, names));
}

}  // namespace

absl::StatusOr<double> ReadDouble(const std::string& text) {
  const std::optional<double> value = ParseNumber(absl::StrReplaceAll(text, {{"_", ""}}));
  if (!value) return Invalid("expected a finite number, such as 0.5 or 1/3, not ", QuoteText(text));
  HANNAN_RETURN_IF_ERROR(CheckFinite("", *value));
  return *value + 0.0;  // -0 becomes 0, as it does in the stored spec.
}

absl::Status StoreScalar(const YAML::Node& node, const FieldDescriptor* field, int index,
                         Message& message) {
  if (!node.IsScalar()) return Invalid("expected a single value, not a list or a map");
  const std::string& text = node.Scalar();
  using R = google::protobuf::Reflection;
  const R& reflection = *message.GetReflection();
  const auto store = [&]<class T>(T value,
                                  void (R::*set)(Message*, const FieldDescriptor*, T) const,
                                  void (R::*add)(Message*, const FieldDescriptor*, T) const) {
    (reflection.*(field->is_repeated() ? add : set))(&message, field, std::move(value));
    if (index >= 0) {
      reflection.SwapElements(&message, field, index, reflection.FieldSize(message, field) - 1);
      reflection.RemoveLast(&message, field);
    }
    return absl::OkStatus();
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE: {
      HANNAN_ASSIGN_OR_RETURN(const double value, ReadDouble(text));
      return store(value, &R::SetDouble, &R::AddDouble);
    }
    case FieldDescriptor::CPPTYPE_INT32: {
      HANNAN_ASSIGN_OR_RETURN(const int value, ReadInt(text));
      return store(value, &R::SetInt32, &R::AddInt32);
    }
    case FieldDescriptor::CPPTYPE_ENUM: {
      HANNAN_ASSIGN_OR_RETURN(const int value, ReadEnum(text, *field->enum_type()));
      return store(value, &R::SetEnumValue, &R::AddEnumValue);
    }
    case FieldDescriptor::CPPTYPE_UINT64: {
      std::uint64_t value = 0;
      if (absl::SimpleAtoi(text, &value)) return store(value, &R::SetUInt64, &R::AddUInt64);
      return Invalid("expected an integer from 0 to 2^64 - 1, not ", QuoteText(text));
    }
    case FieldDescriptor::CPPTYPE_BOOL: {
      bool value = false;
      if (YAML::convert<bool>::decode(node, value)) return store(value, &R::SetBool, &R::AddBool);
      return Invalid("expected true or false, not ", QuoteText(text));
    }
    default:
      if (!IsUtf8(text)) return Invalid("is not UTF-8; save the file as UTF-8 text");
      return store(text, &R::SetString, &R::AddString);
  }
}

}  // namespace hannan
