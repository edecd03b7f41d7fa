#pragma once

#include <chrono>
#include <string>

namespace hannan {

// A progress line on standard error, redrawn in place and erased on destruction. Prints nothing
// unless standard error is a terminal.
class ProgressBar {
 public:
  // `unit` is what is counted, in the singular.
  ProgressBar(long long total, std::string unit);
  ~ProgressBar() { Clear(); }

  // Redraws at most every 150 ms. A non-empty `status_text` replaces the remaining time.
  void Update(long long completed, const std::string& status_text = "");
  void Clear();
  bool visible() const { return is_terminal_; }

 private:
  using Clock = std::chrono::steady_clock;

  long long total_;
  std::string unit_;
  bool is_terminal_;
  bool is_drawn_ = false;
  Clock::time_point last_draw_time_ = Clock::now();
  // The rate is measured from the last update with a `status_text`, which excludes waiting time.
  Clock::time_point start_time_ = Clock::now();
  long long completed_at_start_ = 0;
};

}  // namespace hannan
