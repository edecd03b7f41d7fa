#include "server/studies/process/output_capture.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/status.h"

namespace hannan {
namespace {

constexpr std::size_t kHeadBytes = 1'000'000;
constexpr std::size_t kTailBytes = 16'000;

void AppendToTail(std::string_view text, std::string& tail) {
  tail += text;
  if (tail.size() > kTailBytes) tail.erase(0, tail.size() - kTailBytes);
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputCapture>> OutputCapture::Open(const Path& log_path) {
  std::unique_ptr<OutputCapture> output(new OutputCapture);
  if (!log_path.empty()) {
    HANNAN_ASSIGN_OR_RETURN(output->log_, File::Open(log_path, O_WRONLY | O_CREAT | O_APPEND));
    std::error_code error;
    output->remaining_head_bytes_ =
        kHeadBytes - std::min<std::size_t>(kHeadBytes, file_size(log_path, error));
  }
  // Opening pipe_path() creates a new file description, so a child's writes still block.
  if (pipe2(output->pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) return FileError("write", log_path);
  output->reader_ = std::jthread([self = output.get()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pollfd request{.fd = self->pipe_[0], .events = POLLIN, .revents = 0};
      if (poll(&request, 1, 200) > 0) self->Drain();
    }
  });
  return output;
}

OutputCapture::~OutputCapture() {
  if (!reader_.joinable()) return;
  reader_.request_stop();
  close(pipe_[1]);  // Wakes the reader.
  reader_.join();
  Drain();
  close(pipe_[0]);
  if (!overflow_.empty()) log_.Write("\n[The log is full. Its end:]\n" + overflow_).IgnoreError();
}

void OutputCapture::Drain() {
  const std::scoped_lock lock(mutex_);
  std::array<char, 65536> buffer;  // The capacity of a pipe.
  const ssize_t size = read(pipe_[0], buffer.data(), buffer.size());
  if (size <= 0) return;
  const std::string_view text(buffer.data(), size);
  const std::string_view head = text.substr(0, remaining_head_bytes_);
  remaining_head_bytes_ -= head.size();
  if (!head.empty()) log_.Write(head).IgnoreError();  // A logging error must not stop a match.
  AppendToTail(text.substr(head.size()), overflow_);
  AppendToTail(text, tail_);
}

std::string OutputCapture::TakeTail() {
  Drain();
  const std::scoped_lock lock(mutex_);
  return std::exchange(tail_, {});
}

}  // namespace hannan
