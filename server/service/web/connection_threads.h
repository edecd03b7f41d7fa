#pragma once

#include <httplib.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "common/limits.h"

namespace hannan {

// Gives each HTTP connection a thread, up to limits::kMaxHttpConnections. A connection holds its
// thread during a handshake, a long poll and the pause between two requests, so httplib's small
// fixed pool would make clients wait for each other.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  // It is void in Debian's httplib, and bool in later releases.
  using EnqueueResult = decltype(std::declval<httplib::TaskQueue&>().enqueue({}));

  EnqueueResult enqueue(std::function<void()> task) override {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_thread_count_ && threads_.size() < limits::kMaxHttpConnections) {
      try {
        threads_.emplace_back([this] { RunTasks(); });
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
        // The system allows no more threads, so the task waits for one of the others.
      }
    }
    changed_.notify_one();
    return static_cast<EnqueueResult>(true);
  }

  void shutdown() override {
    {
      const std::scoped_lock lock(mutex_);
      is_shut_down_ = true;
    }
    changed_.notify_all();
    threads_.clear();
  }

 private:
  void RunTasks() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_thread_count_;
      changed_.wait(lock, [this] { return is_shut_down_ || !tasks_.empty(); });
      --idle_thread_count_;
      if (tasks_.empty()) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;  // Guards the members up to is_shut_down_.
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::size_t idle_thread_count_ = 0;
  bool is_shut_down_ = false;
  std::vector<std::jthread> threads_;  // Only httplib's listening thread uses it.
};

}  // namespace hannan
