#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "server/engine/formats/input_file.h"
#include "server/engine/spec/field_origins.h"

// Converts YAML, and so JSON, to and from any message by reflection. Enum values are written in
// lower case without their prefix. A bare name is shorthand for a message with only that field, as
// in `learner: hedge`.
namespace hannan {

enum class LineNumbers : std::uint8_t { kShow, kOmit };

// Parses `file` into `message`, and records each field's location in `origins`. Errors name the
// file, line and field.
absl::Status ReadYaml(const InputFile& file, google::protobuf::Message& message,
                      FieldOrigins& origins, LineNumbers line_numbers = LineNumbers::kShow);

// Replaces the field at `path`, such as "players[0].learner" or "players.0.learner", with the YAML
// text `value`. `source_name`, such as "--set", is the location that errors show.
absl::Status SetField(const std::string& path, const std::string& value,
                      const std::string& source_name, google::protobuf::Message& message,
                      FieldOrigins& origins);

// Returns YAML that ReadYaml parses to an equal message.
std::string WriteYaml(const google::protobuf::Message& message);

// Returns the YAML name of an enum value, such as "vector" for FEEDBACK_KIND_VECTOR.
std::string GetYamlEnumName(const google::protobuf::EnumValueDescriptor& value);

// Returns the YAML names of all values except the first, which means "unspecified".
std::vector<std::string> GetYamlEnumNames(const google::protobuf::EnumDescriptor& type);

}  // namespace hannan
