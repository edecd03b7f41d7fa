#pragma once

#include <array>
#include <mutex>
#include <thread>

#include "server/store/files/files.h"

namespace hannan {

// Reads the output of child processes through a pipe, and logs its first megabyte and its tail.
class OutputCapture {
 public:
  // Appends to `log_path`. With an empty path, nothing is logged.
  static absl::StatusOr<std::unique_ptr<OutputCapture>> Open(const Path& log_path);
  ~OutputCapture();

  // The `log_path` to pass to ChildProcess::Start.
  Path pipe_path() const { return "/proc/self/fd/" + std::to_string(pipe_[1]); }
  // Returns the tail of the output since the previous call.
  std::string TakeTail();

 private:
  OutputCapture() = default;
  void Drain();

  std::array<int, 2> pipe_{-1, -1};
  std::mutex mutex_;  // Guards the members below, except `reader_`.
  File log_;
  std::size_t remaining_head_bytes_ = 0;
  std::string tail_, overflow_;
  std::jthread reader_;
};

}  // namespace hannan
