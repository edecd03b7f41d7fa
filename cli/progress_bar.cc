#include "cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/text.h"

namespace hannan {
namespace {

std::string FormatDuration(double seconds) {
  if (seconds < 90) return absl::StrFormat("%.0f s", seconds);
  if (seconds < 5400) return absl::StrFormat("%.0f min", seconds / 60);
  return absl::StrFormat("%.1f h", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar(long long total, std::string unit)
    : total_(total), unit_(std::move(unit)), is_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::Update(long long completed, const std::string& status_text) {
  if (!is_terminal_) return;
  const Clock::time_point now = Clock::now();
  if (!status_text.empty()) {
    start_time_ = now;
    completed_at_start_ = completed;
  }
  if (now - last_draw_time_ < std::chrono::milliseconds(150)) return;
  last_draw_time_ = now;
  std::string suffix = status_text;
  if (completed > completed_at_start_) {
    const double seconds_per_unit = std::chrono::duration<double>(now - start_time_).count() /
                                    static_cast<double>(completed - completed_at_start_);
    suffix = FormatDuration(seconds_per_unit * static_cast<double>(total_ - completed)) + " left";
  }
  constexpr int kWidth = 24;
  std::string line = absl::StrFormat("[%-*s] %3d%% of %s  %s", kWidth,
                                     std::string(kWidth * completed / total_, '#'),
                                     100 * completed / total_, FormatCount(total_, unit_), suffix);
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    line = SanitizeText(line, size.ws_col - 1);
  }
  std::cerr << "\r" + line + "\033[K";
  is_drawn_ = true;
}

void ProgressBar::Clear() {
  if (std::exchange(is_drawn_, false)) std::cerr << "\r\033[K";
}

}  // namespace hannan
