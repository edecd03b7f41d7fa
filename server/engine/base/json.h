#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/status.h"

namespace hannan {

// Serializes with the proto's field names, including fields that have default values.
std::string ToJson(const google::protobuf::Message& message, bool indent);

enum class UnknownFields : std::uint8_t { kIgnore, kReject };
absl::Status FromJson(const std::string& json, google::protobuf::Message& message,
                      UnknownFields unknown_fields = UnknownFields::kIgnore);

}  // namespace hannan
