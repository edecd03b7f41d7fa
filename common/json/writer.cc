#include "common/json/writer.h"

#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"

namespace hannan {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void WriteJsonString(const std::string& text, JsonWriter& writer) {
  writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

// `index` is the element of a repeated field, and is ignored for any other.
void WriteFieldValue(const Message& message, const FieldDescriptor& field, int index,
                     JsonWriter& writer) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
#define HANNAN_GET(Type)                                                      \
  (field.is_repeated() ? reflection.GetRepeated##Type(message, &field, index) \
                       : reflection.Get##Type(message, &field))
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      writer.Int(HANNAN_GET(Int32));
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      writer.Uint(HANNAN_GET(UInt32));
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      WriteJsonString(std::to_string(HANNAN_GET(Int64)), writer);
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      WriteJsonString(std::to_string(HANNAN_GET(UInt64)), writer);
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      WriteJsonNumber(HANNAN_GET(Double), writer);
      break;
    case FieldDescriptor::CPPTYPE_FLOAT:
      WriteJsonNumber(HANNAN_GET(Float), writer);
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      writer.Bool(HANNAN_GET(Bool));
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      WriteJsonString(HANNAN_GET(String), writer);
      break;
    case FieldDescriptor::CPPTYPE_ENUM: {
      const std::size_t prefix_size = field.enum_type()->value(0)->name().rfind('_') + 1;
      WriteJsonString(absl::AsciiStrToLower(HANNAN_GET(Enum)->name().substr(prefix_size)), writer);
      break;
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      writer.StartObject();
      WriteJsonFields(HANNAN_GET(Message), writer);
      writer.EndObject();
      break;
  }
#undef HANNAN_GET
}

}  // namespace

void WriteJsonNumber(double value, JsonWriter& writer) {
  if (!std::isfinite(value)) {
    writer.Null();
    return;
  }
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  writer.RawValue(digits.data(), end - digits.data(), rapidjson::kNumberType);
}

void WriteJsonField(const Message& message, const FieldDescriptor& field, JsonWriter& writer) {
  WriteJsonString(std::string(field.name()), writer);
  if (!field.is_repeated()) return WriteFieldValue(message, field, 0, writer);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const int size = reflection.FieldSize(message, &field);
  if (field.is_map() && field.message_type()->map_key()->type() == FieldDescriptor::TYPE_STRING) {
    writer.StartObject();
    for (int i = 0; i < size; ++i) {
      const Message& entry = reflection.GetRepeatedMessage(message, &field, i);
      WriteFieldValue(entry, *field.message_type()->map_key(), 0, writer);
      WriteFieldValue(entry, *field.message_type()->map_value(), 0, writer);
    }
    writer.EndObject();
    return;
  }
  writer.StartArray();
  for (int i = 0; i < size; ++i) WriteFieldValue(message, field, i, writer);
  writer.EndArray();
}

void WriteJsonFields(const Message& message, JsonWriter& writer) {
  const google::protobuf::Descriptor& descriptor = *message.GetDescriptor();
  for (int i = 0; i < descriptor.field_count(); ++i) {
    const FieldDescriptor& field = *descriptor.field(i);
    if (!field.has_presence() || message.GetReflection()->HasField(message, &field)) {
      WriteJsonField(message, field, writer);
    }
  }
}

}  // namespace hannan
