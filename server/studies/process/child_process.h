#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/files/files.h"

namespace hannan {

// Descriptors that replace a child's standard input and output, unless they are negative.
struct ChildStreams {
  int input = -1;
  int output = -1;
};

// A process in a new process group, so that Ctrl-C reaches only its parent. The destructor kills
// the group, and the process is also killed if its parent dies. Descendants that have left their
// group are killed when the last ChildProcess is destroyed.
class ChildProcess {
 public:
  // Starts `command` in `directory`, without a shell. The program "hannan" means this executable.
  // `environment` overrides this process's variables, which are passed on only with
  // `inherit_environment`. Output is appended to `log_path`, unless that is empty. The calling
  // thread must outlive the process.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(
      const std::vector<std::string>& command, const Path& directory,
      const std::map<std::string, std::string>& environment, const Path& log_path = {},
      bool inherit_environment = true, ChildStreams streams = {});
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  // Returns a text such as "exited with status 1", or nullopt while the process runs.
  std::optional<std::string> GetExitDescription() const;
  pid_t pid() const { return pid_; }

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  pid_t pid_;
};

inline constexpr char kSuccessfulExit[] = "exited with status 0";

// A process and its descendants.
struct ProcessTree {
  std::vector<pid_t> process_ids;
  // The sum of their resident set sizes, in which a shared page counts once for each process.
  long long resident_bytes = 0;
};
// Returns the tree of each child of this process, by the child's pid.
std::map<pid_t, ProcessTree> ListProcessTrees();

// Returns the sum of the proportional set sizes, in which a shared page is divided among the
// processes that map it. It is at most `tree.resident_bytes`, and slower to measure.
long long MeasureProportionalBytes(const ProcessTree& tree);

// Blocks until all `children` have exited or `timeout_seconds` have passed. Skips null elements.
void WaitForChildren(const std::vector<std::unique_ptr<ChildProcess>>& children,
                     double timeout_seconds);

// Returns the variables that make an agent or a mechanism join `server_address` with `token`. They
// override any inherited connection settings. `url` is that of the HTTP server, if there is one.
std::map<std::string, std::string> BuildAgentEnvironment(const std::string& server_address,
                                                         const std::string& token,
                                                         const std::string& url);

std::string GetExecutablePath();

}  // namespace hannan
