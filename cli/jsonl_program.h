#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/studies/process/child_process.h"

namespace hannan {

// A child process that exchanges lines over pipes on its standard input and output. The methods
// block. The thread that starts it must outlive it.
class JsonlProgram {
 public:
  static absl::StatusOr<std::unique_ptr<JsonlProgram>> Start(
      const std::vector<std::string>& command);
  JsonlProgram(const JsonlProgram&) = delete;
  ~JsonlProgram();

  // Waits until the program has read all its input and asks for more, or until it writes, for at
  // most `timeout_seconds`. Returns false if it closes its output instead.
  bool WaitUntilReading(double timeout_seconds);

  // Fails if the program writes before it has read `text`. Discards `text` if the program has
  // closed its input, which ReadLine then reports.
  absl::Status Write(std::string_view text);

  // Returns the next line that is not blank, which is valid until the next call. Fails if the
  // program exits or the line is too long. Warns on standard error if the first line seems to be
  // held in the program's output buffer.
  absl::StatusOr<std::string_view> ReadLine();

  // Fails if the program has written more than the lines that ReadLine returned.
  absl::Status CheckNoExtraOutput() const;

  // Closes the program's input and copies its remaining output to standard error. Returns a text
  // such as "exited with status 1", or nullopt if it still runs after `timeout_seconds`.
  std::optional<std::string> WaitForExit(double timeout_seconds);

 private:
  JsonlProgram() = default;

  // Appends available output to buffer_, and blocks if there is none. Returns false at its end.
  bool ReadOutput();
  // Returns whether ReadOutput would return without blocking.
  bool WaitForOutput(int timeout_milliseconds) const;
  // Writes a space, which JSON ignores, to find out whether the program is reading.
  void WriteProbe() const;
  bool HasUnreadInput() const;
  void WarnIfNotFlushed() const;

  std::unique_ptr<ChildProcess> child_;
  int input_descriptor_ = -1;  // Does not block.
  int output_descriptor_ = -1;
  std::string buffer_;
  std::size_t consumed_size_ = 0;  // The prefix of buffer_ that ReadLine has returned.
  bool has_answered_ = false;
};

}  // namespace hannan
