#pragma once

#include <string_view>

namespace hannan {

// The content of examples/starter.yaml.
std::string_view GetStarterSpec();
// The serialized FileDescriptorSet of spec.proto, with its comments.
std::string_view GetSpecSchema();

}  // namespace hannan
