#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "server/service/loop/executor.h"

namespace hannan {

// The production Executor. Each offloaded task gets its own thread, so the operating system shares
// the cores fairly among matches. Their lower priority keeps the loop responsive.
class ThreadedExecutor final : public Executor {
 public:
  ~ThreadedExecutor() override { JoinWorkers(); }

  TimePoint Now() const override {
    return std::chrono::steady_clock::now() - paused_duration_.load();
  }
  // The loop calls this before each event, so at least every 50 ms. Time beyond 100 ms between two
  // calls counts as a stall, which Now excludes.
  void RecordHeartbeat();
  void Post(Task task) override;
  void Offload(Task work, Task on_done) override;

  // `callback` is called, on any thread, when the task queue becomes non-empty.
  void SetWakeCallback(std::function<void()> callback);
  // Event loop only.
  void RunPendingTasks();
  // Waits for the offloaded tasks. RunPendingTasks must not be called afterwards.
  void JoinWorkers() { workers_.clear(); }

 private:
  std::atomic<TimePoint::duration> paused_duration_ = TimePoint::duration::zero();
  TimePoint last_heartbeat_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::function<void()> wake_callback_;  // Guarded by mutex_.
  std::vector<Task> tasks_;              // Guarded by mutex_.
  std::list<std::jthread> workers_;      // Event loop only.
};

}  // namespace hannan
