#include "server/studies/process/sandbox.h"

#include <link.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"
#include "server/studies/process/output_capture.h"

namespace hannan {
namespace {

// Prints the interpreter's path and then its module directories. An editable install of hannan may
// be outside sys.path.
constexpr char kPrintPythonPaths[] = R"(
import importlib.util, sys
spec = importlib.util.find_spec("hannan")
package = spec and spec.submodule_search_locations or []
for path in [sys.executable, sys.prefix, sys.base_prefix, *sys.path, *package]:
    print("path", path)
)";

std::string GetEnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Resolves `name` as execvp would in `directory`. Returns an empty path if it is not found.
Path FindProgram(const std::string& name, const Path& directory) {
  if (name == "hannan") return GetExecutablePath();
  std::vector<std::string> search_path = {""};
  if (!name.contains('/')) search_path = absl::StrSplit(GetEnvironmentVariable("PATH"), ':');
  for (const std::string& entry : search_path) {
    Path path = NormalizePath(directory / entry / name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

// Whether `name` is "python" with an optional version.
bool IsPython(const std::string& name) {
  return name.starts_with("python") &&
         name.find_first_not_of("0123456789.", 6) == std::string::npos;
}

// Adds `program`, its link target, and the lib directory beside each one's bin directory.
void AddProgramFiles(const Path& program, std::set<Path>& files) {
  std::error_code error;
  for (const Path& path : {program, canonical(program, error)}) {
    if (!path.empty()) files.insert(path);
    const Path directory = path.parent_path();
    if (directory.filename() == "bin") files.insert(directory.parent_path() / "lib");
  }
}

// If `launcher` is in the bin directory of a Java runtime, or links to it, adds that runtime.
void AddJavaRuntime(const Path& launcher, std::set<Path>& files) {
  std::error_code error;
  const Path home = canonical(launcher, error).parent_path().parent_path();
  if (error || !PathExists(home / "lib/modules")) return;
  files.insert({launcher, home / "bin", home / "conf", home / "lib", home / "release"});
}

// By default a JVM sizes its heap and thread pools for the whole machine, and so exceeds the
// sandbox's limits before it collects garbage. Options on its command line override these.
std::string FormatJavaOptions(int memory_limit_megabytes) {
  constexpr int kMaxHeapMegabytes = 30'000;
  return absl::StrCat("-XX:ActiveProcessorCount=1 -Xmx",
                      std::min(memory_limit_megabytes / 2, kMaxHeapMegabytes), "m");
}

std::set<Path> ListSystemFiles() {
  std::set<Path> files = {
      "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"};
  std::error_code error;  // The rest of /etc may hold keys.
  for (const auto& entry : std::filesystem::directory_iterator("/etc", error)) {
    for (const char* prefix :
         {"alternatives", "ld.so", "localtime", "passwd", "group", "java", "python", "R"}) {
      if (entry.path().filename().string().starts_with(prefix)) files.insert(entry.path());
    }
  }
  AddProgramFiles(GetExecutablePath(), files);
  // Adds the libraries that this process has loaded, which a wheel keeps in a private directory.
  const auto add_library = [](dl_phdr_info* library, std::size_t /*size*/, void* paths) {
    if (library->dlpi_name[0] == '/') {
      static_cast<std::set<Path>*>(paths)->emplace(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add_library, &files);
  return files;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Sandbox>> Sandbox::Open(std::set<Path> hidden_directories,
                                                       int memory_limit_megabytes) {
  if (FindProgram("bwrap", ".").empty()) {
    return absl::FailedPreconditionError("bwrap is not on the PATH; install bubblewrap");
  }
  std::unique_ptr<Sandbox> sandbox(
      new Sandbox(std::move(hidden_directories), memory_limit_megabytes));
  std::string socket_directory = "/tmp/hannan-XXXXXX";  // A socket's path must be short.
  if (mkdtemp(socket_directory.data()) == nullptr) return FileError("create", socket_directory);
  sandbox->socket_directory_ = socket_directory;
  HANNAN_ASSIGN_OR_RETURN(const auto output, OutputCapture::Open({}));
  std::vector<std::unique_ptr<ChildProcess>> probe(1);
  HANNAN_ASSIGN_OR_RETURN(probe[0],
                          sandbox->Start({"/bin/true"}, "/", {}, {}, output->pipe_path()));
  WaitForChildren(probe, 30);
  if (probe[0]->GetExitDescription() == kSuccessfulExit) return sandbox;
  return absl::FailedPreconditionError(
      "bubblewrap failed (version 0.8 or later and user namespaces are required): " +
      SanitizeText(std::string(absl::StripAsciiWhitespace(output->TakeTail())), 500));
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  if (!socket_directory_.empty()) remove_all(socket_directory_, ignored);
}

const Sandbox::PythonEnvironment& Sandbox::GetPythonEnvironment(const Path& program) {
  const auto [entry, inserted] =
      python_environments_.try_emplace(program, PythonEnvironment{program, {}});
  PythonEnvironment& python = entry->second;
  if (!inserted || program.empty()) return python;
  const auto output = OutputCapture::Open({});
  if (!output.ok()) return python;  // The commands then fail with their own errors.
  auto child = ChildProcess::Start({program, "-c", kPrintPythonPaths}, socket_directory_, {},
                                   (*output)->pipe_path());
  if (!child.ok()) return python;
  std::vector<std::unique_ptr<ChildProcess>> children;
  children.push_back(*std::move(child));
  WaitForChildren(children, 30);
  const std::vector<std::string> lines = absl::StrSplit((*output)->TakeTail(), '\n');
  for (const std::string& line : lines) {
    if (!line.starts_with("path /")) continue;
    const Path path = NormalizePath(line.substr(line.find('/')));
    if (python.files.empty()) python.program = path;
    if (!IsWithin(NormalizePath(GetEnvironmentVariable("HOME")), path) && path != "/tmp") {
      python.files.insert(path);
    }
  }
  return python;
}

absl::StatusOr<std::unique_ptr<ChildProcess>> Sandbox::Start(
    std::vector<std::string> command, const Path& directory, const std::set<Path>& untrusted_paths,
    std::map<std::string, std::string> environment, const Path& log_path,
    const std::vector<std::string>& launcher) {
  Path program = FindProgram(command[0], directory);
  if (program.empty()) return FileError("start", QuoteText(command[0]));
  const bool is_untrusted = std::ranges::any_of(
      untrusted_paths, [&](const Path& path) { return IsWithin(program, path); });
  const bool is_python = !is_untrusted && IsPython(program.filename());
  // Any other program may be a script that starts Python.
  const PythonEnvironment& python =
      GetPythonEnvironment(is_python ? program : FindProgram("python3", "."));
  if (is_python) program = python.program;
  command[0] = program;
  std::set<Path> shared = ListSystemFiles();
  shared.insert(python.files.begin(), python.files.end());
  AddProgramFiles(python.program, shared);
  AddJavaRuntime(FindProgram("java", "."), shared);
  if (!is_untrusted) {
    AddProgramFiles(program, shared);
    AddJavaRuntime(program, shared);
  }

  environment.insert(
      {{"PATH", python.program.parent_path().string() + ":" + GetEnvironmentVariable("PATH")},
       {"HOME", "/tmp"},
       {"JAVA_TOOL_OPTIONS", FormatJavaOptions(memory_limit_megabytes_)},
       {"LANG", "C.UTF-8"},
       {"OMP_NUM_THREADS", "1"},
       {"PYTHONUSERBASE", GetEnvironmentVariable("HOME") + "/.local"}});
  for (const char* name : {"PYTHONPATH", "LD_LIBRARY_PATH"}) {
    // An empty entry means the working directory, where a random.py would shadow Python's.
    const std::vector<std::string> entries =
        absl::StrSplit(GetEnvironmentVariable(name), ':', absl::SkipEmpty());
    if (!entries.empty()) environment[name] = absl::StrJoin(entries, ":");
  }
  std::vector<std::string> arguments = {
      FindProgram("bwrap", "."), "--unshare-all", "--unshare-user", "--disable-userns",
      "--die-with-parent",       "--new-session", "--cap-drop",     "ALL"};
  arguments.append_range(BuildMountArguments({.shared = std::move(shared),
                                              .hidden = hidden_directories_,
                                              .always_visible = untrusted_paths,
                                              .socket = socket_directory_ / "socket",
                                              .working_directory = directory}));
  // These limits apply between two calls of FindExceededLimit. They are higher because they also
  // count threads and unused stack memory.
  arguments.insert(arguments.end(),
                   {"--", "/usr/bin/prlimit", "--core=0", "--nproc=512",
                    absl::StrCat("--data=", (memory_limit_megabytes_ + 1000LL) * 1'000'000), "--"});
  arguments.append_range(launcher);
  arguments.append_range(command);
  return ChildProcess::Start(arguments, {}, environment, log_path, /*inherit_environment=*/false);
}

std::optional<std::string> Sandbox::FindExceededLimit(const ProcessTree& tree) const {
  if (std::ssize(tree.process_ids) > kMaxProcessCount) {
    return absl::StrCat("processes: it started more than ", kMaxProcessCount);
  }
  const long long max_bytes = memory_limit_megabytes_ * 1'000'000LL;
  if (tree.resident_bytes > max_bytes && MeasureProportionalBytes(tree) > max_bytes) {
    return absl::StrCat("memory: it used more than ", memory_limit_megabytes_, " MB");
  }
  return std::nullopt;
}

}  // namespace hannan
