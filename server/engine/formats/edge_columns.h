#pragma once

#include <optional>
#include <string_view>

#include "server/engine/formats/edge_rows.h"

// Finds the header of an edge list and the meaning of its columns.
namespace hannan {

inline constexpr char kEdgeHeaderAdvice[] =
    "name the columns in a first line, such as 'source,target' or 'source,target,weight', with the "
    "file's own separator";

struct EdgeColumns {
  char separator = ',';
  int first_line = 1;  // The lines before this one are the title and the header.
  bool has_header = false;
  int count = 2;  // The maximum number of cells in a row.
  int source = 0;
  int target = 1;
  std::optional<int> weight;
  std::optional<int> type;  // Gephi's column of "Directed" and "Undirected".
};

// Reads only the first rows. Returns an error if they could have another meaning, such as an
// adjacency matrix.
absl::StatusOr<EdgeColumns> FindEdgeColumns(const InputFile& file);

// Returns true if `row` has the names of a source column and of a target column.
bool IsEdgeHeader(const EdgeRow& row);

}  // namespace hannan
