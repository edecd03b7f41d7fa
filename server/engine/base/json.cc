#include "server/engine/base/json.h"

#include <google/protobuf/util/json_util.h>

namespace hannan {

std::string ToJson(const google::protobuf::Message& message, bool indent) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = indent;
  options.preserve_proto_field_names = true;
  [](auto& o) {  // Protobuf 26 renamed this option.
    if constexpr (requires { o.always_print_fields_with_no_presence; }) {
      o.always_print_fields_with_no_presence = true;
    } else {
      o.always_print_primitive_fields = true;
    }
  }(options);
  std::string json;
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

absl::Status FromJson(const std::string& json, google::protobuf::Message& message,
                      UnknownFields unknown_fields) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = unknown_fields == UnknownFields::kIgnore;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message, options);
  return status.ok() ? absl::OkStatus() : absl::InvalidArgumentError(std::string(status.message()));
}

}  // namespace hannan
