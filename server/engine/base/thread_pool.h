#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/batch.h"

namespace hannan {

// Runs parallel loops for one calling thread at a time. Threads are started on demand.
class ThreadPool {
 public:
  // `thread_count` includes the calling thread.
  explicit ThreadPool(int thread_count) : thread_count_(thread_count) {}

  // Calls task(i) for 0 <= i < n, and returns when all calls have finished. The caller runs tasks
  // too, so it never waits for a thread to wake. A task's exception is rethrown in the caller.
  void ParallelFor(Index n, const std::function<void(Index)>& task);

 private:
  void RunPendingTasks(std::unique_lock<std::mutex>& lock);

  int thread_count_;
  std::mutex mutex_;  // Guards task_ through running_count_.
  const std::function<void(Index)>* task_ = nullptr;
  std::exception_ptr exception_;
  Index next_index_ = 0;
  Index task_count_ = 0;
  Index running_count_ = 0;
  std::condition_variable_any tasks_available_, tasks_finished_;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

// Calls task(i) for 0 <= i < n: on the threads of `thread_pool` or, if that is null, in order.
template <class Task>
void RunTasks(ThreadPool* thread_pool, Index n, const Task& task) {
  if (thread_pool != nullptr) return thread_pool->ParallelFor(n, std::cref(task));
  for (Index i = 0; i < n; ++i) task(i);
}

}  // namespace hannan
