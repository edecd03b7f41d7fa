#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace hannan {

// Returns `message` as JSON that ReadYaml parses to an equal message. Unlike ToJson, it spells enum
// values as a spec does. It omits only the fields that are absent or are empty lists.
std::string WriteSpecJson(const google::protobuf::Message& message);

// Returns `text` as a JSON string.
std::string QuoteJson(const std::string& text);

}  // namespace hannan
