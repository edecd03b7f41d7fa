#include "server/engine/formats/nfg.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hannan::RequireValidTableOrError(hannan::ReadNfg({"file", hannan::BytesToString(data, size)}));
  return 0;
}
