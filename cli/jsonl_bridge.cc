#include "cli/jsonl_bridge.h"

#include "cli/jsonl_program.h"
#include "client/sdk/message_handler.h"
#include "common/json/decoder.h"
#include "common/json/encoder.h"
#include "common/status.h"

namespace hannan {
namespace {

constexpr double kProgramStartSeconds = 30;
constexpr double kProgramExitSeconds = 60;

// Relays between one lane's streams and a program. A round costs one write and one read on the
// pipes, on the thread that reads the stream.
class JsonlBridge final : public MessageHandler {
 public:
  JsonlBridge(v1::Join join, const std::vector<std::string>& command)
      : initial_join_(std::move(join)), command_(command) {}

  // Returns once the program reads its input, so that its start-up counts against no deadline.
  absl::Status StartProgram() {
    HANNAN_ASSIGN_OR_RETURN(program_, JsonlProgram::Start(command_));
    state_ = State::kUnused;
    if (program_->WaitUntilReading(kProgramStartSeconds)) return absl::OkStatus();
    return Invalid("the program ", program_->WaitForExit(1).value_or("closed its standard output"),
                   " before it read its standard input; run the command alone to see why");
  }

  v1::AgentMessage MakeJoinMessage() const override {
    v1::AgentMessage message;
    v1::Join& join = *message.mutable_join() = initial_join_;
    join.set_observed(std::max(encoder_.next_round() - 1, 0));
    if (!has_seat()) return message;
    join.set_match(encoder_.seat().match());
    join.set_seat(encoder_.seat().player());
    join.set_key(encoder_.seat().key());
    return message;
  }

  absl::StatusOr<const v1::AgentMessage*> HandleMessage(const v1::ServerMessage& message) override {
    if (message.has_seat()) state_ = State::kPlaying;
    if (state_ == State::kUnused) return nullptr;
    if (message.has_end() && !message.end().more()) state_ = State::kEnded;
    // After a reconnection the program keeps its state, and receives only the missed rounds.
    const bool is_rejoin = message.has_seat() &&
                           message.seat().match() == encoder_.seat().match() &&
                           message.seat().next_round() == encoder_.next_round();
    if (message.has_seat() && !is_rejoin) reply_.Clear();
    std::string lines = encoder_.Encode(message);
    if (is_rejoin) lines.clear();
    if (!lines.empty()) lines += '\n';
    const int round = encoder_.next_round();
    const bool is_action_due = encoder_.is_action_due();
    const bool needs_answer = is_action_due && reply_.action().round() != round;
    if (needs_answer) lines.append(encoder_.EncodeAct()) += '\n';

    absl::Status status = program_->Write(lines);
    if (status.ok() && needs_answer) status = ReadAnswer(round);
    if (status.ok() && message.end().more()) status = PrepareNextMatch();
    if (!status.ok()) {
      program_.reset();
      return absl::Status(status.code(), absl::StrCat("round ", round, ": ", status.message()));
    }
    if (!is_action_due) return nullptr;
    encoder_.SetAction(reply_.action());
    return &reply_;
  }

  void Reset() override { encoder_ = {}; }
  bool has_seat() const override { return encoder_.next_round() > 0; }

  // A program that has failed or received no message is killed. Any other's last line is an `end`.
  absl::Status Finish() override {
    if (program_ == nullptr || state_ == State::kUnused) return absl::OkStatus();
    if (state_ == State::kPlaying) {
      v1::ServerMessage message;
      message.mutable_end()->set_outcome(v1::End::OUTCOME_STOPPED);
      message.mutable_end()->set_reason("the connection to the server was lost");
      message.mutable_end()->set_rounds_played(std::max(encoder_.next_round() - 1, 0));
      HANNAN_RETURN_IF_ERROR(program_->Write(encoder_.Encode(message) + '\n'));
    }
    return WaitForProgramExit();
  }

 private:
  // What the program's process has received: nothing, a `start`, or an `end` without `more`.
  enum class State : std::uint8_t { kUnused, kPlaying, kEnded };

  absl::Status WaitForProgramExit() {
    const auto exit_description = program_->WaitForExit(kProgramExitSeconds);
    if (exit_description == kSuccessfulExit) return absl::OkStatus();
    if (exit_description) return Invalid("the program ", *exit_description);
    return Invalid("the program still runs ", kProgramExitSeconds,
                   " s after its input ended; make it exit at the end of its input");
  }

  absl::Status ReadAnswer(int round) {
    HANNAN_ASSIGN_OR_RETURN(const std::string_view line, program_->ReadLine());
    const absl::StatusOr<JsonAnswer> answer = ParseJsonAnswer(line);
    if (!answer.ok()) {
      return absl::IsDataLoss(answer.status())
                 ? Invalid("the program's line ", answer.status().message(),
                           "; write one JSON object on a line, and print everything else to "
                           "standard error")
                 : answer.status();
    }
    if (answer->unsupported) return absl::UnimplementedError(*answer->unsupported);
    HANNAN_RETURN_IF_ERROR(program_->CheckNoExtraOutput());
    if (answer->round.value_or(round) != round) {
      return Invalid("the answer has `round` ", *answer->round, ", expected ", round);
    }
    return DecodeJsonAction(*answer, encoder_.seat(), round, *reply_.mutable_action());
  }

  // A program that exits after `end` is started again.
  absl::Status PrepareNextMatch() {
    if (program_->WaitUntilReading(kProgramStartSeconds)) return absl::OkStatus();
    HANNAN_RETURN_IF_ERROR(WaitForProgramExit());
    return StartProgram();
  }

  const v1::Join initial_join_;
  const std::vector<std::string>& command_;
  std::unique_ptr<JsonlProgram> program_;
  JsonEncoder encoder_;
  v1::AgentMessage reply_;  // The last answer, which is sent again after a reconnection.
  State state_ = State::kUnused;
};

// Returns the file name of the script in `command`, or else of its program.
std::string GetDefaultAgentName(const std::vector<std::string>& command) {
  const auto script = std::ranges::find_if(command.begin() + 1, command.end(), PathExists);
  return Path(script == command.end() ? command[0] : *script).filename();
}

}  // namespace

absl::Status PlayJsonLines(AgentOptions options, const std::vector<std::string>& command) {
  options.reads_context = true;
  if (options.name.empty()) options.name = GetDefaultAgentName(command);
  return PlayMessages(options,
                      [&](const v1::Join& join) -> absl::StatusOr<std::unique_ptr<MessageHandler>> {
                        auto bridge = std::make_unique<JsonlBridge>(join, command);
                        HANNAN_RETURN_IF_ERROR(bridge->StartProgram());
                        return bridge;
                      });
}

}  // namespace hannan
