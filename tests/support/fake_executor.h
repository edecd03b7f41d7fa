#pragma once

#include <deque>
#include <vector>

#include "server/service/loop/executor.h"
#include "server/service/session/seat_link.h"

namespace hannan {

// A single-threaded Executor with a manual clock. Tasks run only in RunOne and RunAll.
class FakeExecutor final : public Executor {
 public:
  TimePoint Now() const override { return now_ += drift_; }
  void Post(Task task) override { tasks_.push_back(std::move(task)); }
  void Offload(Task work, Task done) override {
    Post(std::move(work));
    Post(std::move(done));
  }

  void AdvanceClock(double seconds) {
    now_ += std::chrono::microseconds(static_cast<long>(seconds * 1e6));
  }
  // Makes each call of Now advance the clock, so that a session measures its work as slow and
  // offloads it.
  void EnableClockDrift() { drift_ = std::chrono::milliseconds(5); }

  // Runs the oldest task. Returns false if there is none.
  bool RunOne() {
    if (tasks_.empty()) return false;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    task();
    return true;
  }
  void RunAll() {
    while (RunOne()) continue;
  }

 private:
  mutable TimePoint now_;
  std::chrono::milliseconds drift_{0};
  std::deque<Task> tasks_;
};

// Records the messages sent to it, and aborts if it is used after Close.
struct FakeLink final : SeatLink {
  void Send(const v1::ServerMessage& message) override {
    if (closed) std::abort();
    received.push_back(message);
  }
  absl::Status CheckServerUser() const override { return absl::OkStatus(); }
  int backlog() const override { return backlog_size; }
  void Close(const absl::Status& /*status*/) override {
    if (std::exchange(closed, true)) std::abort();
  }

  std::vector<v1::ServerMessage> received;
  int backlog_size = 0;
  bool closed = false;
};

}  // namespace hannan
