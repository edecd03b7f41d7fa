// The subcommands that call the Control service of control.proto.
#include <fcntl.h>

#include "cli/command.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/server_output.h"
#include "cli/text_table.h"
#include "client/sdk/control.h"
#include "common/text.h"
#include "server/engine/base/json.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

class OperatorCommand : public Command {
 public:
  absl::Status Run() final {
    HANNAN_ASSIGN_OR_RETURN(const auto control, ControlClient::Connect(endpoint_));
    return CallServer(*control);
  }

 protected:
  virtual absl::Status CallServer(ControlClient& control) = 0;

  std::vector<Option> GetOptions(std::vector<Option> leading_options) {
    leading_options.insert(
        leading_options.end(),
        {{"--server", &endpoint_.server, "HOST:PORT (default: HANNAN_SERVER, or 127.0.0.1:50051)"},
         {"--token-file", &endpoint_.token_file,
          "The file with the operator token (default: HANNAN_TOKEN_FILE)"},
         {"--tls-ca", &endpoint_.tls_ca,
          "Use TLS, and trust this PEM file or `system` (default: HANNAN_TLS_CA)"}});
    return leading_options;
  }

  Option CreateMatchOption() { return {"MATCH", &match_name_, "The match's name", true}; }
  Option CreateJsonOption() { return {"--json", &json_, "Print JSON"}; }

  std::string match_name_;
  bool json_ = false;

 private:
  Endpoint endpoint_;
};

std::vector<std::string> CreateStatusRow(const v1::MatchStatus& status) {
  std::string detail = status.reason();
  for (int i = 0; i < status.seats_size() && detail.size() < 60; ++i) {
    if (status.seats(i).awaited()) absl::StrAppend(&detail, detail.empty() ? "for seat " : ", ", i);
  }
  return {SanitizeText(status.name(), 64), SanitizeText(status.game(), 40),
          SanitizeText(status.state(), 20),
          absl::StrCat(status.rounds_played(), "/", status.rounds()), SanitizeText(detail, 300)};
}

class CreateCommand final : public OperatorCommand {
  Usage GetUsage() override {
    return {
        "create",
        "Start a match on a running server, and print its seats' tokens",
        GetOptions(
            {{"SPEC", &spec_, "The match, as a YAML file", true},
             {"--name", &match_name_, "The match's name (default: match-1, match-2, ...)"},
             {"--set", &overrides_, "Override a field of the spec: path=value. May be repeated"},
             CreateJsonOption()}),
        {"hannan create examples/cournot.yaml --name market --token-file matches.tokens/operator"}};
  }

  absl::Status CallServer(ControlClient& control) override {
    HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSpec(FindSpec(spec_), overrides_));
    HANNAN_RETURN_IF_ERROR(CheckNoCommands(source));
    v1::CreateRequest request;
    request.set_name(match_name_);
    request.set_spec_yaml(WriteYaml(source.spec));
    for (auto& [name, file] : source.files) {
      (*request.mutable_files())[name] = std::move(file.content);
    }
    HANNAN_ASSIGN_OR_RETURN(const v1::CreateReply reply, control.Create(request));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [seat, token] :
         std::map<int, std::string>(reply.seat_tokens().begin(), reply.seat_tokens().end())) {
      rows.push_back({absl::StrCat("seat ", seat), "HANNAN_TOKEN=" + token});
    }
    if (!reply.mechanism_token().empty()) {
      rows.push_back({"mechanism", "HANNAN_TOKEN=" + reply.mechanism_token()});
    }
    Print("{}",
          json_ ? ToJson(reply, true)
                : absl::StrCat("Created ", reply.name(), ", with a journal of about ",
                               FormatBytes(reply.journal_bytes()), "\n", FormatTable(rows, "  ")));
    return absl::OkStatus();
  }

  std::string spec_;
  std::vector<std::string> overrides_;
};

class MatchesCommand final : public OperatorCommand {
  Usage GetUsage() override {
    return {"matches",
            "List a running server's matches",
            GetOptions({CreateJsonOption()}),
            {"hannan matches --token-file matches.tokens/operator"}};
  }

  absl::Status CallServer(ControlClient& control) override {
    HANNAN_ASSIGN_OR_RETURN(const v1::MatchList list, control.List());
    std::vector<std::vector<std::string>> rows = {{"match", "game", "state", "round"}};
    for (const v1::MatchStatus& status : list.matches()) rows.push_back(CreateStatusRow(status));
    if (rows.size() == 1) rows = {{"No matches yet; start one with `hannan create`"}};
    Print("{}", json_ ? ToJson(list, true) : FormatTable(rows));
    return absl::OkStatus();
  }
};

class WatchCommand final : public OperatorCommand {
  Usage GetUsage() override {
    return {"watch",
            "Follow a match until it ends; fail unless it is complete",
            GetOptions({CreateMatchOption(), CreateJsonOption()}),
            {"hannan watch market --token-file matches.tokens/operator"}};
  }

  absl::Status CallServer(ControlClient& control) override {
    std::optional<ProgressBar> bar;
    v1::MatchStatus last_status;
    HANNAN_RETURN_IF_ERROR(control.Watch(match_name_, [&](const v1::MatchStatus& status) {
      if (json_) {
        PrintLine("{}", ToJson(status, false));
      } else if (status.rounds() > 0) {
        if (!bar) bar.emplace(status.rounds(), "round");
        if (status.state() != last_status.state()) {
          bar->Clear();
          Print("{}", FormatTable({CreateStatusRow(status)}));
        }
        ShowProgress(status, *bar);
      }
      last_status = status;
    }));
    if (IsEnumName(last_status.state(), MatchState::kComplete)) return absl::OkStatus();
    return absl::AbortedError(
        absl::StrCat("the match is incomplete: ", SanitizeText(last_status.reason(), 2000)));
  }
};

class CancelCommand final : public OperatorCommand {
  Usage GetUsage() override {
    return {"cancel",
            "Stop a match permanently, keeping its results so far",
            GetOptions({CreateMatchOption()}),
            {"hannan cancel market --token-file matches.tokens/operator"}};
  }

  absl::Status CallServer(ControlClient& control) override {
    HANNAN_ASSIGN_OR_RETURN(const v1::MatchStatus status, control.Cancel(match_name_));
    Print("{}", FormatTable({CreateStatusRow(status)}));
    return absl::OkStatus();
  }
};

class DownloadCommand final : public OperatorCommand {
  Usage GetUsage() override {
    return {"download",
            "Copy the result directory of a match that has ended",
            GetOptions({CreateMatchOption(),
                        {"-o,--out", &out_, "A new output directory (default: results/MATCH)"}}),
            {"hannan download market --out results/market --token-file matches.tokens/operator"}};
  }

  absl::Status CallServer(ControlClient& control) override {
    const Path output_directory = out_.empty()
                                      ? FindUnusedPath("results/" + SanitizeMatchName(match_name_))
                                      : NormalizeDirectoryPath(out_);
    HANNAN_RETURN_IF_ERROR(CheckDirectoryEmpty(output_directory));
    // The directory is renamed to `output_directory` only after the download is complete.
    const Path temporary_directory = FindUnusedPath(output_directory.string() + ".part");
    File file;
    absl::Status status =
        control.Download(match_name_, [&](const v1::FileChunk& chunk) -> absl::Status {
          const Path name = Path(chunk.path()).lexically_normal();
          if (name.is_absolute() || name.empty() || *name.begin() == "..") {
            return Invalid("the server sent a file called ", QuoteText(chunk.path()),
                           ", expected a relative path inside the match's directory");
          }
          if (file.path() != temporary_directory / name) {
            HANNAN_RETURN_IF_ERROR(MakeDirectories((temporary_directory / name).parent_path()));
            HANNAN_ASSIGN_OR_RETURN(
                file, File::Open(temporary_directory / name, O_WRONLY | O_CREAT | O_EXCL));
          }
          return file.Write(chunk.data());
        });
    if (status.ok() && std::rename(temporary_directory.c_str(), output_directory.c_str()) != 0) {
      status = FileError("write", output_directory);
    }
    std::error_code ignored;
    std::filesystem::remove_all(temporary_directory, ignored);
    if (status.ok()) PrintLine("Results: {}", output_directory.string());
    return status;
  }

  std::string out_;
};

}  // namespace

std::unique_ptr<Command> NewCreateCommand() { return std::make_unique<CreateCommand>(); }
std::unique_ptr<Command> NewMatchesCommand() { return std::make_unique<MatchesCommand>(); }
std::unique_ptr<Command> NewWatchCommand() { return std::make_unique<WatchCommand>(); }
std::unique_ptr<Command> NewCancelCommand() { return std::make_unique<CancelCommand>(); }
std::unique_ptr<Command> NewDownloadCommand() { return std::make_unique<DownloadCommand>(); }

}  // namespace hannan
