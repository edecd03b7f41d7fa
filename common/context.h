#pragma once

#include <string>
#include <vector>

#include "common/batch.h"

namespace hannan {

// Describes the context that a seat observes before it acts. See play.proto.
struct ContextForm {
  Index size() const { return std::ssize(names); }
  bool empty() const { return names.empty(); }
  // The number of levels, or 0 if the context is continuous or empty.
  Index count() const { return empty() ? 0 : std::ssize(levels) / size(); }
  bool operator==(const ContextForm&) const = default;

  std::vector<std::string> names;
  std::vector<double> levels;  // [level][name]
};

// One round's context of one player, in every replica.
struct Context {
  Context(const ContextForm& form, Index replicas)
      : values(form.size(), replicas), indices(form.count() > 0 ? 1 : 0, replicas) {}

  Batch values;        // A row for each name.
  IndexBatch indices;  // The level index; no rows if the form has no levels.
};

}  // namespace hannan
