#include "common/state.h"

#include "common/kernels/kernels.h"

namespace hannan {

const StateArray* FindArray(const SavedState& state, std::string_view name) {
  const auto found = std::ranges::find(state, name, &StateArray::name);
  return found == state.end() ? nullptr : &*found;
}

SavedState State::Save(const ReplicaIndices& replicas) const {
  SavedState saved;
  for (auto first = arrays_.begin(); first != arrays_.end();) {
    const auto last =
        std::find_if(first, arrays_.end(), [&](const Array& a) { return a.name != first->name; });
    StateArray& out = saved.emplace_back(StateArray{first->name, {first->batch->rows()}});
    if (last - first > 1) out.shape.insert(out.shape.begin(), last - first);
    out.cells.reserve(out.width() * replicas.size());
    for (const Index r : replicas) {
      for (const Array& part : std::span(first, last)) {
        for (Index k = 0; k < part.batch->rows(); ++k) out.cells.push_back((*part.batch)(k, r));
      }
    }
    first = last;
  }
  for (const SaveHook& hook : save_hooks_) hook(replicas, saved);
  return saved;
}

void State::Load(const SavedState& loaded) const {
  for (const StateArray& source : loaded) {
    Index first = 0;
    for (const auto& [name, batch] : arrays_) {
      if (name != source.name) continue;
      for (Index r = 0; r < batch->replicas(); ++r) {
        const std::span<const double> cells = source.replica_cells(r).subspan(first);
        for (Index k = 0; k < batch->rows(); ++k) (*batch)(k, r) = cells[k];
      }
      first += batch->rows();
    }
  }
  for (const LoadHook& hook : load_hooks_) hook(loaded);
}

StateBank::StateBank(State state, Index level_count, Index replica_count)
    : state_(std::move(state)), level_count_(level_count), active_levels_(1, replica_count) {
  for (const State::Array& array : state_.arrays()) width_ += array.batch->rows();
  records_ = Batch(replica_count * level_count, width_);
  for (Index r = 0; r < replica_count; ++r) {
    double* cell = active_records_.emplace_back(records_.data() + r * level_count * width_);
    for (Index level = 0; level < level_count; ++level) {
      for (const State::Array& array : state_.arrays()) {
        for (Index k = 0; k < array.batch->rows(); ++k) *cell++ = (*array.batch)(k, r);
      }
    }
  }
}

void StateBank::Switch(const IndexBatch& levels) {
  if (std::ranges::equal(levels.cells(), active_levels_.cells())) return;
  const auto for_each_array = [this](auto copy_columns) {
    Index first = 0;
    for (const State::Array& array : state_.arrays()) {
      copy_columns(active_records_.data(), first, *array.batch);
      first += array.batch->rows();
    }
  };
  for_each_array(StoreColumns);
  active_levels_ = levels;
  for (Index r = 0; r < active_levels_.size(); ++r) {
    active_records_[r] = records_.data() + (r * level_count_ + active_levels_[r]) * width_;
  }
  for_each_array(LoadColumns);
}

}  // namespace hannan
