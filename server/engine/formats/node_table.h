#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/engine/formats/edge_list.h"

namespace hannan {

// The names in an edge list. Each gets an index in order of first appearance.
class NodeTable {
 public:
  // `file` and the added names must outlive the table.
  explicit NodeTable(const InputFile& file) : file_(file) {}

  // Returns the index of `name`, adding it if it is new.
  int FindOrAdd(std::string_view name, int line);

  int size() const { return static_cast<int>(entries_.size()); }

  // Returns each index's node number, and sets the node count and names of `graph`. `node_count` is
  // the spec's `size`.
  absl::StatusOr<std::vector<int>> NumberNodes(std::optional<int> node_count,
                                               EdgeList& graph) const;

 private:
  struct Entry {
    std::string_view name;
    int line;  // Of the first appearance.
  };

  absl::Status CheckTextNames() const;

  const InputFile& file_;
  std::vector<Entry> entries_;
  // Names that are small integers are looked up by value, which is faster than hashing.
  std::vector<int> indices_by_value_;
  absl::flat_hash_map<std::string_view, int, std::hash<std::string_view>> indices_by_name_;
};

// Returns the digits, without leading zeros, of a non-negative integer such as "007", "7.0" or
// "1e+05". Returns an empty string for any other name.
std::string NormalizeIntegerName(std::string_view name);

}  // namespace hannan
