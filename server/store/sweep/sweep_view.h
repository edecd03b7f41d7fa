#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/store/sweep/drawn_axis.h"
#include "server/store/sweep/estimates.h"

namespace hannan {

// Collects the final values and the failures for a sweep's report. To bound the page's size, a
// large grid is drawn at evenly spaced values of its longest axes.
class SweepViewBuilder {
 public:
  // `max_row_count` is that of any record. The sweep must outlive this object.
  SweepViewBuilder(const Sweep& sweep, int max_row_count);

  // Call in the order of the cells.
  void AddCell(const v1::JobRecord& record, std::span<const Estimate> final_estimates);
  v1::SweepView& view() { return view_; }

 private:
  // Returns the cell's index in the drawn grid, or nullopt if the cell is not drawn.
  std::optional<int> FindDrawnIndex(int cell) const;

  const Sweep& sweep_;
  v1::SweepView view_;
  std::vector<DrawnAxis> axes_;
  std::map<std::pair<std::string, int>, v1::SweepView::Series*> series_;
};

}  // namespace hannan
