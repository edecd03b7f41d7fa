#pragma once

#include "server/engine/formats/input_file.h"
#include "server/engine/model/table.h"

namespace hannan {

// Reads Gambit's strategic-form format, with either form of header and of body.
absl::StatusOr<Table> ReadNfg(const InputFile& file);

}  // namespace hannan
