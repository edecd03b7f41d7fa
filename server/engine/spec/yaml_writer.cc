#include <google/protobuf/struct.pb.h>
#include <yaml-cpp/yaml.h>

#include "absl/strings/ascii.h"
#include "common/text.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::ListValue;
using google::protobuf::Message;

void WriteMessage(const Message& message, int depth, YAML::Emitter& out);

// YAML 1.1 readers take 1e-06 for text, and 1.0e-06 for a number.
std::string FormatYamlNumber(double value) {
  std::string digits = FormatDouble(value);
  const std::size_t exponent = digits.find('e');
  if (exponent != std::string::npos && !digits.contains('.')) digits.insert(exponent, ".0");
  return digits;
}

void WriteList(const ListValue& list, YAML::Emitter& out) {
  out << YAML::Flow << YAML::BeginSeq;
  for (const auto& value : list.values()) {
    if (value.has_list_value()) {
      WriteList(value.list_value(), out);
    } else if (value.has_number_value()) {
      out << FormatYamlNumber(value.number_value());
    } else {
      out << YAML::DoubleQuoted << value.string_value();
    }
  }
  out << YAML::EndSeq;
}

// `i` is ignored for a singular field.
void WriteValue(const Message& message, const FieldDescriptor* field, int i, int depth,
                YAML::Emitter& out) {
  const auto& reflection = *message.GetReflection();
  const bool is_repeated = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      WriteMessage(is_repeated ? reflection.GetRepeatedMessage(message, field, i)
                               : reflection.GetMessage(message, field),
                   depth + 1, out);
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      out << FormatYamlNumber(is_repeated ? reflection.GetRepeatedDouble(message, field, i)
                                          : reflection.GetDouble(message, field));
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      out << (is_repeated ? reflection.GetRepeatedInt32(message, field, i)
                          : reflection.GetInt32(message, field));
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      out << (is_repeated ? reflection.GetRepeatedUInt64(message, field, i)
                          : reflection.GetUInt64(message, field));
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      out << (is_repeated ? reflection.GetRepeatedBool(message, field, i)
                          : reflection.GetBool(message, field));
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      out << GetYamlEnumName(*(is_repeated ? reflection.GetRepeatedEnum(message, field, i)
                                           : reflection.GetEnum(message, field)));
      break;
    default:
      out << YAML::DoubleQuoted
          << (is_repeated ? reflection.GetRepeatedString(message, field, i)
                          : reflection.GetString(message, field));
  }
}

void WriteMessage(const Message& message, int depth, YAML::Emitter& out) {
  if (const auto* list = dynamic_cast<const ListValue*>(&message)) return WriteList(*list, out);
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  if (depth >= 2 || fields.empty()) out << YAML::Flow;
  out << YAML::BeginMap;
  for (const FieldDescriptor* field : fields) {
    out << YAML::Key << std::string(field->name()) << YAML::Value;
    if (!field->is_repeated()) {
      WriteValue(message, field, 0, depth, out);
      continue;
    }
    if (field->message_type() == nullptr) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
      WriteValue(message, field, i, depth, out);
    }
    out << YAML::EndSeq;
  }
  out << YAML::EndMap;
}

}  // namespace

std::string WriteYaml(const Message& message) {
  YAML::Emitter out;
  WriteMessage(message, 0, out);
  return absl::StrCat(out.c_str(), "\n");
}

std::string GetYamlEnumName(const google::protobuf::EnumValueDescriptor& value) {
  // The prefix is what the first value has before "UNSPECIFIED".
  const std::size_t prefix = value.type()->value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(value.name().substr(prefix));
}

std::vector<std::string> GetYamlEnumNames(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names;
  for (int i = 1; i < type.value_count(); ++i) names.push_back(GetYamlEnumName(*type.value(i)));
  return names;
}

}  // namespace hannan
