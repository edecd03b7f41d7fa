#include "cli/embedded_files.h"

namespace hannan {

std::string_view GetStarterSpec() {
  static constexpr unsigned char kBytes[] = {
#embed "../examples/starter.yaml"
  };
  return {reinterpret_cast<const char*>(kBytes), sizeof kBytes};
}

std::string_view GetSpecSchema() {
  static constexpr unsigned char kBytes[] = {
#embed "schema.binpb"
  };
  return {reinterpret_cast<const char*>(kBytes), sizeof kBytes};
}

}  // namespace hannan
