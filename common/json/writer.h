#pragma once

#include <google/protobuf/message.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <string>
#include <string_view>

// Internal to common/json.
namespace hannan {

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer>;

// Writes the shortest decimal that parses back to `value`, or null if `value` is not finite.
void WriteJsonNumber(double value, JsonWriter& writer);

// Writes the name and value of `field` by reflection. An enum is its lower-case name without the
// prefix, as in a spec. A 64-bit integer is a string, because many parsers would round it.
void WriteJsonField(const google::protobuf::Message& message,
                    const google::protobuf::FieldDescriptor& field, JsonWriter& writer);

// Writes the members of an object: every field of `message` except the unset optional ones.
void WriteJsonFields(const google::protobuf::Message& message, JsonWriter& writer);

}  // namespace hannan
