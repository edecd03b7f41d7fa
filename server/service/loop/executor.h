#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "server/engine/base/time.h"

namespace hannan {

// The clock and task scheduling of an event loop.
class Executor {
 public:
  using Task = std::move_only_function<void()>;

  virtual ~Executor() = default;
  // The clock pauses while the loop is stalled, so the server's delays do not count against agents'
  // deadlines.
  virtual TimePoint Now() const = 0;
  // Queues `task` to run on the loop. Thread-safe.
  virtual void Post(Task task) = 0;
  // Calls `work` on another thread, and then `on_done` on the loop.
  virtual void Offload(Task work, Task on_done) = 0;
  // As Offload, but `on_done` receives the result of `work`.
  template <class Work, class OnDone>
  void OffloadWithResult(Work work, OnDone on_done) {
    auto result = std::make_unique<std::invoke_result_t<Work>>();
    Task compute = [work = std::move(work), &result = *result] { result = work(); };
    Offload(std::move(compute),
            [on_done = std::move(on_done), result = std::move(result)] { on_done(*result); });
  }
};

}  // namespace hannan
