#include "server/service/loop/signals.h"

#include <atomic>
#include <csignal>

namespace hannan {
namespace {
std::atomic<int> caught_signal = 0;
}  // namespace

void InstallSignalHandlers() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, SIGHUP stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A closed pipe or a file-size limit becomes an error from write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int GetCaughtSignal() { return caught_signal; }

absl::Status CheckSignals() {
  if (caught_signal == 0) return absl::OkStatus();
  return absl::CancelledError(caught_signal == SIGINT ? "interrupted by Ctrl-C"
                                                      : "terminated by a signal");
}

}  // namespace hannan
