#include "cli/jsonl_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

constexpr char kJsonWhitespace[] = " \t\r\n";

auto ComputeDeadline(double timeout_seconds) {
  return std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_seconds);
}

}  // namespace

absl::StatusOr<std::unique_ptr<JsonlProgram>> JsonlProgram::Start(
    const std::vector<std::string>& command) {
  std::signal(SIGPIPE, SIG_IGN);
  std::unique_ptr<JsonlProgram> program(new JsonlProgram());
  std::array<int, 2> input_pipe = {-1, -1};
  std::array<int, 2> output_pipe = {-1, -1};
  const bool has_pipes =
      pipe2(input_pipe.data(), O_CLOEXEC) == 0 && pipe2(output_pipe.data(), O_CLOEXEC) == 0;
  program->input_descriptor_ = input_pipe[1];
  program->output_descriptor_ = output_pipe[0];
  auto child = has_pipes ? ChildProcess::Start(command, {}, {}, {}, /*inherit_environment=*/true,
                                               {.input = input_pipe[0], .output = output_pipe[1]})
                         : FileError("start", QuoteText(command[0]));
  close(input_pipe[0]);
  close(output_pipe[1]);
  HANNAN_ASSIGN_OR_RETURN(program->child_, std::move(child));
  fcntl(program->input_descriptor_, F_SETFL, O_NONBLOCK);
  return program;
}

JsonlProgram::~JsonlProgram() {
  child_.reset();
  close(input_descriptor_);
  close(output_descriptor_);
}

bool JsonlProgram::WaitUntilReading(double timeout_seconds) {
  const auto deadline = ComputeDeadline(timeout_seconds);
  // The probe follows the earlier input in a separate read, so a program that exits after that
  // input never reads it.
  for (bool has_probed = false; std::chrono::steady_clock::now() < deadline;) {
    if (!HasUnreadInput()) {
      if (std::exchange(has_probed, true)) break;
      WriteProbe();
    }
    if (WaitForOutput(1)) return ReadOutput();
  }
  return true;
}

absl::Status JsonlProgram::Write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t size = write(input_descriptor_, text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(size);
      continue;
    }
    if (errno != EAGAIN) break;
    // The program may itself be blocked on a full output pipe.
    std::array<pollfd, 2> pipes = {{{.fd = input_descriptor_, .events = POLLOUT},
                                    {.fd = output_descriptor_, .events = POLLIN}}};
    poll(pipes.data(), pipes.size(), -1);
    if (pipes[1].revents != 0 && !ReadOutput()) break;
    HANNAN_RETURN_IF_ERROR(CheckNoExtraOutput());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> JsonlProgram::ReadLine() {
  buffer_.erase(0, std::exchange(consumed_size_, 0));
  for (std::size_t searched_size = 0;;) {
    const std::size_t end = buffer_.find('\n', searched_size);
    if (std::min(end, buffer_.size()) > limits::kMaxJsonBytes) {
      return Invalid("the program wrote a line of more than ", limits::kMaxJsonBytes >> 20,
                     " MiB; end each answer with a newline, or use fewer replicas");
    }
    if (end == std::string::npos) {
      searched_size = buffer_.size();
      if (!has_answered_) WarnIfNotFlushed();
      if (ReadOutput()) continue;
      return Invalid("the program ", WaitForExit(1).value_or("closed its standard output"),
                     " before it answered `act`; it must read lines until its input ends");
    }
    if (buffer_.find_first_not_of(kJsonWhitespace) < end) {
      has_answered_ = true;
      consumed_size_ = end + 1;
      return std::string_view(buffer_).substr(0, end);
    }
    // Skips all the blank lines at once.
    buffer_.erase(0, buffer_.find_first_not_of(kJsonWhitespace));
    searched_size = 0;
  }
}

absl::Status JsonlProgram::CheckNoExtraOutput() const {
  const std::size_t start = buffer_.find_first_not_of(kJsonWhitespace, consumed_size_);
  if (start == std::string::npos && buffer_.size() <= limits::kMaxJsonBytes) {
    return absl::OkStatus();
  }
  const std::string_view rest = std::string_view(buffer_).substr(std::min(start, buffer_.size()));
  return Invalid("the program wrote the extra line ", QuoteText(rest.substr(0, rest.find('\n'))),
                 "; write one line for each `act` and none for other messages, and print "
                 "everything else to standard error");
}

std::optional<std::string> JsonlProgram::WaitForExit(double timeout_seconds) {
  close(std::exchange(input_descriptor_, -1));
  const auto deadline = ComputeDeadline(timeout_seconds);
  for (;;) {
    const std::optional<std::string> exit_description = child_->GetExitDescription();
    const bool has_read_output = WaitForOutput(0) && ReadOutput();
    std::cerr << std::exchange(buffer_, "").substr(std::exchange(consumed_size_, 0));
    if (std::chrono::steady_clock::now() >= deadline || (exit_description && !has_read_output)) {
      return exit_description;
    }
    if (!has_read_output) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

bool JsonlProgram::ReadOutput() {
  std::array<char, 1 << 16> block;  // Not initialized, because this runs every round.
  const ssize_t size = read(output_descriptor_, block.data(), block.size());
  if (size > 0) buffer_.append(block.data(), size);
  return size > 0;
}

bool JsonlProgram::WaitForOutput(int timeout_milliseconds) const {
  pollfd output = {.fd = output_descriptor_, .events = POLLIN};
  return poll(&output, 1, timeout_milliseconds) > 0;
}

void JsonlProgram::WriteProbe() const { std::ignore = write(input_descriptor_, " ", 1); }

bool JsonlProgram::HasUnreadInput() const {
  int byte_count = 0;
  return ioctl(input_descriptor_, FIONREAD, &byte_count) == 0 && byte_count > 0;
}

// A program that reads on without an answer has usually buffered it. This is only a warning,
// because an asynchronous program also reads while it computes.
void JsonlProgram::WarnIfNotFlushed() const {
  for (bool has_probed = false; !WaitForOutput(500);) {
    if (HasUnreadInput()) continue;
    if (!std::exchange(has_probed, true)) {
      WriteProbe();
      continue;
    }
    std::cerr << "hannan: the program is waiting for input, but has not answered `act`. End the "
                 "answer with a newline and flush standard output: in Python, print(..., "
                 "flush=True)\n";
    return;
  }
}

}  // namespace hannan
