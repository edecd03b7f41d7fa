#include <algorithm>
#include <set>

#include "server/engine/formats/edge_list.h"
#include "tests/fuzz/fuzz.h"

namespace hannan {
namespace {

// The reader must return an error that names the file, or a graph with EdgeList's invariants.
void RequireValidGraphOrError(const InputFile& file, bool directed, std::optional<int> node_count) {
  const absl::StatusOr<EdgeList> graph = ReadEdgeList(file, directed, node_count);
  if (!graph.ok()) return Require(graph.status().message().substr(0, 5) == "file:");
  Require(graph->node_count > 0 && graph->node_count == node_count.value_or(graph->node_count));
  Require(graph->weights.empty() || graph->weights.size() == graph->edges.size());
  Require(graph->node_names.empty() || std::ssize(graph->node_names) == graph->node_count);
  for (const std::string& name : graph->node_names) Require(!name.empty() && IsUtf8(name));
  for (const double weight : graph->weights) Require(std::abs(weight) <= limits::kMaxMagnitude);
  std::set<std::pair<int, int>> pairs;
  for (const auto [source, target] : graph->edges) {
    Require(std::min(source, target) >= 0 && std::max(source, target) < graph->node_count);
    Require(source != target && pairs.emplace(source, target).second);
    Require(directed || pairs.emplace(target, source).second);
  }
}

}  // namespace
}  // namespace hannan

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const hannan::InputFile file{"file", hannan::BytesToString(data, size)};
  hannan::RequireValidGraphOrError(file, false, std::nullopt);
  hannan::RequireValidGraphOrError(file, true, std::nullopt);
  hannan::RequireValidGraphOrError(file, false, 10);
  return 0;
}
