#include <google/protobuf/struct.pb.h>
#include <malloc.h>
#include <openssl/crypto.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"
#include "common/simd.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/enums.h"
#include "server/engine/base/json.h"
#include "server/service/loop/signals.h"

namespace hannan {

std::unique_ptr<Command> NewRunCommand();
std::unique_ptr<Command> NewSimulateCommand();
std::unique_ptr<Command> NewServeCommand();
std::unique_ptr<Command> NewAgentCommand();
std::unique_ptr<Command> NewInspectCommand();
std::unique_ptr<Command> NewReportCommand();
std::unique_ptr<Command> NewReplayCommand();
std::unique_ptr<Command> NewCheckCommand();
std::unique_ptr<Command> NewCreateCommand();
std::unique_ptr<Command> NewMatchesCommand();
std::unique_ptr<Command> NewWatchCommand();
std::unique_ptr<Command> NewCancelCommand();
std::unique_ptr<Command> NewDownloadCommand();
std::unique_ptr<Command> NewSweepCommand();
std::unique_ptr<Command> NewMergeCommand();
std::unique_ptr<Command> NewTournamentCommand();
std::unique_ptr<Command> NewInitCommand();
std::unique_ptr<Command> NewListCommand();

namespace {

constexpr std::array kCommandFactories = {
    NewRunCommand,        NewSimulateCommand, NewServeCommand,   NewAgentCommand, NewInspectCommand,
    NewReportCommand,     NewReplayCommand,   NewCheckCommand,   NewSweepCommand, NewMergeCommand,
    NewTournamentCommand, NewCreateCommand,   NewMatchesCommand, NewWatchCommand, NewCancelCommand,
    NewDownloadCommand,   NewInitCommand,     NewListCommand};

void AddOption(const Option& option, CLI::App& app) {
  const auto add_to_app = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(option.name, *value, option.help);
    } else if constexpr (std::is_same_v<T, std::optional<int>>) {
      return app.add_option_function<int>(
          option.name, [value](int parsed_value) { *value = parsed_value; }, option.help);
    } else if constexpr (std::is_same_v<T, std::vector<std::string>> ||
                         std::is_same_v<T, std::vector<int>>) {
      return app.add_option(option.name, *value, option.help)
          ->allow_extra_args(!option.name.starts_with('-'));
    } else {
      return app.add_option(option.name, *value, option.help)->capture_default_str();
    }
  };
  std::visit(add_to_app, option.value)->required(option.required);
}

// Applies SanitizeText to each line, preserving the newlines.
std::string SanitizeLines(const std::string& text) {
  const auto append_line = [](std::string* out, absl::string_view line) {
    *out += SanitizeText(std::string(line), 1 << 20);
  };
  return absl::StrJoin(absl::StrSplit(text, '\n'), "\n", append_line);
}

int ReportFailure(const absl::Status& status, bool json) {
  if (json) {
    // Not a Struct, whose layout differs under the thread sanitizer from the system library's.
    google::protobuf::Value message;
    message.set_string_value(SanitizeLines(std::string(status.message())));
    std::cerr << "\n{\"failure\":\"" << GetEnumName(GetFailureKind(status)) << R"(","message":)"
              << ToJson(message, false) << "}\n";
  } else {
    std::cerr << "hannan: " << status.message() << '\n';
  }
  return GetCaughtSignal() != 0 ? 128 + GetCaughtSignal() : 1;
}

int Main(int argc, char** argv) {
  CLI::App app("A referee for repeated games: it pays the players and reports their regret.",
               "hannan");
  app.set_version_flag("--version", "hannan " HANNAN_VERSION);
  bool json_errors = false;
  app.add_flag("--json-errors", json_errors,
               "For programs: end standard error with any failure as a line of JSON");
  app.footer("Try `hannan run examples/prisoners_dilemma.yaml`, or `hannan COMMAND --help`.");
  [](auto& formatter) {  // Recent CLI11 would run the examples together as one paragraph.
    if constexpr (requires { formatter.enable_footer_formatting(false); }) {
      formatter.enable_footer_formatting(false);
    }
  }(*app.get_formatter());
  app.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  std::vector<std::string> names;
  for (const auto factory : kCommandFactories) {
    std::unique_ptr<Command> command = factory();
    const Command::Usage usage = command->GetUsage();
    CLI::App* subcommand = app.add_subcommand(usage.name, usage.summary);
    for (const Option& option : usage.options) AddOption(option, *subcommand);
    subcommand->positionals_at_end(usage.name == "check" || usage.name == "agent");
    subcommand->footer("Examples:\n  " + absl::StrJoin(usage.examples, "\n  "));
    commands.emplace_back(subcommand, std::move(command));
    names.push_back(usage.name);
  }
  if (argc > 1 && argv[1][0] != '-' && !std::ranges::contains(names, argv[1])) {
    std::cerr << "hannan: unknown command " << QuoteText(argv[1]) << ". "
              << FormatSuggestion(argv[1], names) << '\n';
    return 2;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (const char* simd = std::getenv("HANNAN_SIMD")) {
    const absl::Status status = SetSimdTarget(simd);
    if (!status.ok()) return ReportFailure(Invalid("HANNAN_SIMD: ", status.message()), json_errors);
  }
  for (const auto& [subcommand, command] : commands) {
    if (!subcommand->parsed()) continue;
    const absl::Status status = command->Run();
    return status.ok() ? 0 : ReportFailure(status, json_errors);
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace
}  // namespace hannan

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  // gRPC allocates a buffer per message. Keep the freed ones rather than fault in new pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Disable gRPC's log, which would duplicate our error messages.
  setenv("GRPC_VERBOSITY", "NONE", 0);
  // gRPC's threads may still be using OpenSSL when the program exits.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const int exit_code = hannan::Main(argc, argv);
  if (exit_code != 0 || std::cout.flush()) return exit_code;
  std::cerr << "hannan: cannot write to standard output\n";
  return 1;
}
