#pragma once

#include <google/protobuf/message.h>
#include <yaml-cpp/yaml.h>

#include <string>

#include "absl/status/statusor.h"

// Parsing of a spec's scalars: numbers, enum names, booleans and strings.
namespace hannan {

// Parses a finite decimal or fraction, whose digits may be grouped with underscores.
absl::StatusOr<double> ReadDouble(const std::string& text);

// Sets a singular field, or element `index` of a repeated one; an index of -1 appends.
absl::Status StoreScalar(const YAML::Node& node, const google::protobuf::FieldDescriptor* field,
                         int index, google::protobuf::Message& message);

}  // namespace hannan
