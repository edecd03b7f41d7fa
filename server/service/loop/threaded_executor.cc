#include "server/service/loop/threaded_executor.h"

#include <unistd.h>

#include <utility>

namespace hannan {

void ThreadedExecutor::RecordHeartbeat() {
  constexpr std::chrono::milliseconds kMaxHeartbeatInterval(100);
  const TimePoint now = std::chrono::steady_clock::now();
  const TimePoint::duration interval = now - std::exchange(last_heartbeat_, now);
  if (interval > kMaxHeartbeatInterval) {
    paused_duration_ = paused_duration_.load() + interval - kMaxHeartbeatInterval;
  }
}

void ThreadedExecutor::Post(Task task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() == 1 && wake_callback_) wake_callback_();
}

void ThreadedExecutor::Offload(Task work, Task on_done) {
  const auto worker = workers_.emplace(workers_.end());
  *worker =
      std::jthread([this, worker, work = std::move(work), on_done = std::move(on_done)]() mutable {
        std::ignore = nice(5);  // On Linux, this affects only the calling thread.
        std::exchange(work, nullptr)();
        Post([this, worker, on_done = std::move(on_done)] mutable {
          workers_.erase(worker);
          on_done();
        });
      });
}

void ThreadedExecutor::SetWakeCallback(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  wake_callback_ = std::move(callback);
  if (!tasks_.empty() && wake_callback_) wake_callback_();
}

void ThreadedExecutor::RunPendingTasks() {
  std::unique_lock lock(mutex_);
  auto tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (auto& task : tasks) task();
}

}  // namespace hannan
