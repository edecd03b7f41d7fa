#pragma once

#include "server/engine/formats/input_file.h"
#include "server/engine/formats/spec_version.h"
#include "server/engine/model/table.h"

namespace hannan {

// Reads a two-player game as docs/games.md describes: player 0 picks the row. Cells hold pairs of
// payoffs, or the row player's alone, in which case the column player's are in `columns` or, if
// that is null, their negatives.
absl::StatusOr<Table> ReadMatrixCsv(const InputFile& file, const InputFile* columns,
                                    const FormatOptions& format = {});

}  // namespace hannan
