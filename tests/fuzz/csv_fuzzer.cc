#include "server/engine/formats/matrix_csv.h"
#include "server/studies/tournament/roster.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hannan::RequireValidTableOrError(
      hannan::ReadMatrixCsv({"file", hannan::BytesToString(data, size)}, nullptr));
  std::ignore = hannan::ReadRoster({"file", hannan::BytesToString(data, size)}, {});
  return 0;
}
