#pragma once

#include <set>

#include "server/studies/process/child_process.h"
#include "server/studies/process/mounts.h"

namespace hannan {

// Starts commands under bubblewrap. Each can read its submission, the system files and its
// interpreter's environment, and write to a private /tmp. It sees no other process, and has no
// network except one Unix socket.
class Sandbox {
 public:
  static constexpr int kMaxProcessCount = 64;

  // Returns FailedPreconditionError if bubblewrap is missing or does not work. `hidden_directories`
  // stay hidden even inside a system directory or Python's search path.
  static absl::StatusOr<std::unique_ptr<Sandbox>> Open(std::set<Path> hidden_directories,
                                                       int memory_limit_megabytes);
  Sandbox(const Sandbox&) = delete;
  ~Sandbox();

  // The address on which the server must listen.
  std::string address() const { return "unix:" + (socket_directory_ / "socket").string(); }

  const std::set<Path>& hidden_directories() const { return hidden_directories_; }

  // As ChildProcess::Start. The command can read `untrusted_paths`, and nothing in them is run
  // outside the sandbox. They and `directory` must be absolute. `launcher` is a program of this
  // installation and its arguments, which starts the command inside the sandbox.
  absl::StatusOr<std::unique_ptr<ChildProcess>> Start(
      std::vector<std::string> command, const Path& directory,
      const std::set<Path>& untrusted_paths, std::map<std::string, std::string> environment,
      const Path& log_path, const std::vector<std::string>& launcher = {});

  // Returns a description of the process or memory limit that `tree` exceeds, if any.
  std::optional<std::string> FindExceededLimit(const ProcessTree& tree) const;

 private:
  struct PythonEnvironment {
    Path program;
    std::set<Path> files;
  };
  Sandbox(std::set<Path> hidden_directories, int memory_limit_megabytes)
      : hidden_directories_(std::move(hidden_directories)),
        memory_limit_megabytes_(memory_limit_megabytes) {}
  const PythonEnvironment& GetPythonEnvironment(const Path& program);

  std::set<Path> hidden_directories_;
  int memory_limit_megabytes_;
  Path socket_directory_;
  std::map<Path, PythonEnvironment> python_environments_;
};

}  // namespace hannan
