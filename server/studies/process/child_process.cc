#include "server/studies/process/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>

#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

std::vector<char*> BuildPointerArray(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// As a subreaper, this process adopts every descendant whose parent ends.
struct ChildRegistry {
  std::mutex mutex;
  std::set<pid_t> started;    // One for each ChildProcess.
  std::set<pid_t> inherited;  // Children from before an exec, such as a shell's.
};

ChildRegistry& GetChildRegistry() {
  static ChildRegistry registry;
  return registry;
}

struct ProcessEntry {
  pid_t parent = 0;
  pid_t group = 0;
  long long resident_pages = 0;
};

std::map<pid_t, ProcessEntry> ListProcesses() {
  std::map<pid_t, ProcessEntry> processes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    std::string line;  // "ID (NAME) STATE PARENT GROUP ...", as in proc(5).
    std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
    pid_t pid = 0;
    std::istringstream(line) >> pid;
    if (pid <= 0) continue;
    ProcessEntry& process = processes[pid];
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    std::string skipped;
    fields >> skipped >> process.parent >> process.group;
    for (int field = 6; field < 24; ++field) fields >> skipped;
    fields >> process.resident_pages;
  }
  return processes;
}

// Returns the value in the line "`key` VALUE kB" of /proc/`pid`/`file_name`, if there is one.
std::optional<long long> ReadKibibytes(pid_t pid, const char* file_name, std::string_view key) {
  std::ifstream file(absl::StrCat("/proc/", pid, "/", file_name));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::stoll(line.substr(key.size()));
  }
  return std::nullopt;
}

// Returns this process's children, except those in its process group.
std::set<pid_t> ListChildren() {
  std::set<pid_t> children;
  if (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  for (const auto& [pid, process] : ListProcesses()) {
    if (process.parent == getpid() && process.group != getpgrp()) children.insert(pid);
  }
  return children;
}

// Loops because the children of each killed process are adopted in turn.
void KillAdoptedProcesses(const ChildRegistry& registry) {
  for (bool has_killed = true; has_killed;) {
    has_killed = false;
    for (const pid_t pid : ListChildren()) {
      if (registry.inherited.contains(pid) || kill(pid, SIGKILL) != 0) continue;
      waitpid(pid, nullptr, 0);
      has_killed = true;
    }
  }
}

void ReapAdoptedProcesses(ChildRegistry& registry) {
  const std::scoped_lock lock(registry.mutex);
  for (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                         info.si_pid != 0 && !registry.started.contains(info.si_pid);
       info = {}) {
    waitpid(info.si_pid, nullptr, 0);
    registry.inherited.erase(info.si_pid);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    const std::vector<std::string>& command, const Path& directory,
    const std::map<std::string, std::string>& environment, const Path& log_path,
    bool inherit_environment, ChildStreams streams) {
  File output;
  if (!log_path.empty()) {
    HANNAN_ASSIGN_OR_RETURN(output, File::Open(log_path, O_WRONLY | O_CREAT | O_APPEND));
  }
  std::vector<std::string> arguments = command;
  if (arguments[0] == "hannan") arguments[0] = GetExecutablePath();
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(name + "=" + value);
  for (char** variable = environ; inherit_environment && *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (!environment.contains(std::string(text.substr(0, text.find('='))))) {
      variables.emplace_back(text);
    }
  }
  const std::vector<char*> argv = BuildPointerArray(arguments);
  const std::vector<char*> envp = BuildPointerArray(variables);

  ChildRegistry& registry = GetChildRegistry();
  std::unique_lock lock(registry.mutex);
  if (registry.started.empty()) registry.inherited = ListChildren();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::array<int, 2> error_pipe{};  // Closed by a successful exec; otherwise it carries errno.
  if (pipe2(error_pipe.data(), O_CLOEXEC) != 0) return FileError("start", command[0]);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGTTOU, SIG_IGN);  // Lets a background process group write to the terminal.
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    // Without a log, dup2 fails and the streams are inherited.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(output.descriptor(), stream);
    if (streams.input >= 0) dup2(streams.input, STDIN_FILENO);
    if (streams.output >= 0) dup2(streams.output, STDOUT_FILENO);
    if (getppid() == parent && (directory.empty() || chdir(directory.c_str()) == 0)) {
      execvpe(argv[0], argv.data(), envp.data());
    }
    const int error = errno;
    _exit(write(error_pipe[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = errno;
  close(error_pipe[1]);
  if (pid > 0) registry.started.insert(pid);
  lock.unlock();
  const bool started = pid > 0 && read(error_pipe[0], &error, sizeof error) == 0;
  close(error_pipe[0]);
  std::unique_ptr<ChildProcess> child(pid > 0 ? new ChildProcess(pid) : nullptr);
  if (started) return child;
  errno = error;
  return FileError("start", QuoteText(command[0]));
}

ChildProcess::~ChildProcess() {
  kill(-pid_, SIGKILL);
  siginfo_t info{};
  waitid(P_PID, pid_, &info, WEXITED | WNOWAIT);
  ChildRegistry& registry = GetChildRegistry();
  const std::scoped_lock lock(registry.mutex);
  waitpid(pid_, nullptr, 0);
  registry.started.erase(pid_);
  if (registry.started.empty()) KillAdoptedProcesses(registry);
}

std::optional<std::string> ChildProcess::GetExitDescription() const {
  ReapAdoptedProcesses(GetChildRegistry());
  // WNOWAIT leaves a zombie, so that the pid cannot be reused before the destructor runs.
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
    return std::nullopt;
  }
  return absl::StrCat(info.si_code == CLD_EXITED ? "exited with status " : "was killed by signal ",
                      info.si_status);
}

std::map<pid_t, ProcessTree> ListProcessTrees() {
  std::multimap<pid_t, std::pair<pid_t, long long>> by_parent;
  for (const auto& [pid, process] : ListProcesses()) {
    by_parent.insert({process.parent, {pid, process.resident_pages}});
  }
  std::map<pid_t, ProcessTree> trees;
  while (const auto child = by_parent.extract(getpid())) {
    ProcessTree& tree = trees[child.mapped().first];
    for (std::vector pending = {child.mapped()}; !pending.empty();) {
      const auto [pid, resident_pages] = pending.back();
      pending.pop_back();
      tree.process_ids.push_back(pid);
      tree.resident_bytes += resident_pages * getpagesize();
      while (const auto next = by_parent.extract(pid)) pending.push_back(next.mapped());
    }
  }
  return trees;
}

long long MeasureProportionalBytes(const ProcessTree& tree) {
  long long kibibytes = 0;
  for (const pid_t pid : tree.process_ids) {
    // A process whose mappings are unreadable is charged its whole resident set.
    kibibytes += ReadKibibytes(pid, "smaps_rollup", "Pss:")
                     .or_else([pid] { return ReadKibibytes(pid, "status", "VmRSS:"); })
                     .value_or(0);
  }
  return kibibytes * 1024;
}

void WaitForChildren(const std::vector<std::unique_ptr<ChildProcess>>& children,
                     double timeout_seconds) {
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_seconds);
  for (const auto& child : children) {
    while (child && !child->GetExitDescription() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

std::map<std::string, std::string> BuildAgentEnvironment(const std::string& server_address,
                                                         const std::string& token,
                                                         const std::string& url) {
  return {{"HANNAN_SERVER", server_address}, {"HANNAN_URL", url},  {"HANNAN_TOKEN", token},
          {"HANNAN_TOKEN_FILE", ""},         {"HANNAN_MATCH", ""}, {"HANNAN_TLS_CA", ""}};
}

std::string GetExecutablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace hannan
