#include "server/engine/spec/spec_json.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/text_format.h>

#include "absl/strings/str_join.h"
#include "server/engine/base/json.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

// `index` is -1 for a singular field.
std::string WriteJsonValue(const google::protobuf::Message& message,
                           const google::protobuf::FieldDescriptor* field, int index) {
  using Field = google::protobuf::FieldDescriptor;
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_MESSAGE:
      return WriteSpecJson(index < 0 ? reflection.GetMessage(message, field)
                                     : reflection.GetRepeatedMessage(message, field, index));
    case Field::CPPTYPE_ENUM:
      return QuoteJson(
          GetYamlEnumName(*(index < 0 ? reflection.GetEnum(message, field)
                                      : reflection.GetRepeatedEnum(message, field, index))));
    case Field::CPPTYPE_STRING:
      return QuoteJson(index < 0 ? reflection.GetString(message, field)
                                 : reflection.GetRepeatedString(message, field, index));
    default: {  // The text format writes finite numbers and booleans as JSON does.
      std::string text;
      google::protobuf::TextFormat::PrintFieldValueToString(message, field, index, &text);
      return text;
    }
  }
}

}  // namespace

std::string WriteSpecJson(const google::protobuf::Message& message) {
  const auto& type = *message.GetDescriptor();
  if (&type == google::protobuf::ListValue::descriptor()) return ToJson(message, false);
  const auto& reflection = *message.GetReflection();
  std::vector<std::string> members;
  for (int f = 0; f < type.field_count(); ++f) {
    const auto* field = type.field(f);
    const std::string key = absl::StrCat("\"", std::string(field->name()), "\": ");
    if (field->is_repeated()) {
      std::vector<std::string> values;
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        values.push_back(WriteJsonValue(message, field, i));
      }
      if (!values.empty()) members.push_back(key + "[" + absl::StrJoin(values, ", ") + "]");
    } else if (reflection.HasField(message, field) ||
               (!field->has_presence() && field->enum_type() == nullptr)) {
      members.push_back(key + WriteJsonValue(message, field, -1));
    }
  }
  return "{" + absl::StrJoin(members, ", ") + "}";
}

std::string QuoteJson(const std::string& text) {
  google::protobuf::Value value;
  value.set_string_value(text);
  return ToJson(value, false);
}

}  // namespace hannan
