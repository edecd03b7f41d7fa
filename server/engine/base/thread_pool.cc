#include "server/engine/base/thread_pool.h"

#include <utility>

namespace hannan {

void ThreadPool::ParallelFor(Index n, const std::function<void(Index)>& task) {
  if (n == 1) return task(0);
  while (std::ssize(threads_) + 1 < std::min<Index>(thread_count_, n)) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (tasks_available_.wait(lock, stop, [this] { return next_index_ < task_count_; })) {
        RunPendingTasks(lock);
      }
    });
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  next_index_ = 0;
  task_count_ = n;
  tasks_available_.notify_all();
  RunPendingTasks(lock);
  tasks_finished_.wait(lock, [this] { return running_count_ == 0; });
  if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
}

void ThreadPool::RunPendingTasks(std::unique_lock<std::mutex>& lock) {
  while (next_index_ < task_count_) {
    const Index i = next_index_++;
    ++running_count_;
    lock.unlock();
    std::exception_ptr exception;
    try {
      (*task_)(i);
    } catch (...) {
      exception = std::current_exception();
    }
    lock.lock();
    if (exception) exception_ = exception;
    if (--running_count_ == 0) tasks_finished_.notify_one();
  }
}

}  // namespace hannan
