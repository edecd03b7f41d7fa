#include "client/sdk/agent.h"

#include "cli/command.h"
#include "cli/jsonl_bridge.h"
#include "cli/print.h"
#include "client/learners/learners.h"
#include "common/limits.h"
#include "common/text.h"
#include "common/wire.h"
#include "server/engine/formats/state_file.h"
#include "server/engine/spec/yaml.h"
#include "server/store/files/npy.h"

namespace hannan {
namespace {

class AgentCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "agent",
        "Join a match on a server and play a seat with a built-in learner or your own program",
        {{"COMMAND", &command_, "With --jsonl and after --, the command that starts the program"},
         {"--jsonl", &uses_jsonl_, "Play with COMMAND, which reads and writes JSON lines"},
         {"--server", &options_.endpoint.server,
          "HOST:PORT (default: HANNAN_SERVER, or 127.0.0.1:50051)"},
         {"--match", &options_.match,
          "The match's name, if the server has several (default: HANNAN_MATCH)"},
         {"--token-file", &options_.endpoint.token_file,
          "A file with the seat's token (default: HANNAN_TOKEN, or HANNAN_TOKEN_FILE)"},
         {"--tls-ca", &options_.endpoint.tls_ca,
          "Use TLS, and trust this PEM file or `system` (default: HANNAN_TLS_CA)"},
         {"--seat", &options_.seat, "The seat's index, from 0 (default: the first free seat)"},
         {"--learner", &learner_,
          "A name or YAML, as in a spec (default: the spec's for the seat)"},
         {"--name", &options_.name, "The agent's name in the results"},
         {"--matches-at-once", &options_.matches_at_once,
          "In a tournament, play up to this many matches at once (1 to 16)"},
         {"--save-state", &state_file_, "Write the learner's final state to this .npy file"},
         {"--wait", &options_.wait_seconds,
          "The timeout in seconds for connecting or reconnecting"},
         {"-q,--quiet", &quiet_, "Print only this agent's own errors"}},
        {"hannan agent --server 127.0.0.1:50051", "hannan agent --seat 1 --learner ada_hedge",
         "hannan agent --learner '{hedge: {step: {scale: 0.5, power: 0.6}}}'",
         "hannan agent --jsonl -- Rscript agent.R"}};
  }

  absl::Status Run() override {
    if (options_.matches_at_once < 1 || options_.matches_at_once > limits::kMaxMatchesPerEntrant) {
      return Invalid("--matches-at-once must be from 1 to ", limits::kMaxMatchesPerEntrant,
                     ", not ", options_.matches_at_once);
    }
    if (uses_jsonl_ || !command_.empty()) return RunProgram();
    if (options_.matches_at_once > 1 && !state_file_.empty()) {
      return Invalid("--save-state saves one learner, so --matches-at-once must be 1, not ",
                     options_.matches_at_once);
    }
    v1::Learner requested;
    FieldOrigins origins;
    if (!learner_.empty()) {
      HANNAN_RETURN_IF_ERROR(SetField("", learner_, "--learner", requested, origins));
    }
    std::string end_reason;
    Player* active_player = nullptr;
    SavedState state;
    int rounds_played = 0;
    Index replica_count = 0;
    int group_size = 1;
    options_.on_rounds_played = [&](int count) { rounds_played = count; };
    options_.on_end = [&](const std::string& reason) {
      end_reason = SanitizeText(reason, 1000);
      if (Player* player = std::exchange(active_player, nullptr); player && !state_file_.empty()) {
        state = StateOf(*player).Save(MakeIndexRange(replica_count));
      }
    };
    options_.reads_context = true;
    options_.plays_suggestion = learner_.empty();
    if (options_.name.empty()) options_.name = GetLearnerName(requested);
    absl::Status status = Play(options_, [&](const Seat& seat, const v1::Learner& suggested) {
      const v1::Learner learner =
          GetLearnerOrDefault(learner_.empty() ? suggested : requested, seat);
      auto player = origins.AnnotateError(MakeLearner(learner, seat));
      active_player = player.ok() ? player->get() : nullptr;
      replica_count = seat.replicas.count;
      group_size = seat.group_size;
      if (player.ok() && !quiet_) {
        PrintLine("Playing seat {} with {} for {}", seat.player, GetLearnerName(learner),
                  FormatCount(seat.rounds, "round"));
      }
      return player;
    });
    PrintOutcome(status, end_reason);
    if (!status.ok() || state.empty()) return status;
    AppendRoundArray(rounds_played, state);
    AppendMemberArray(group_size, state);
    return WriteState(std::filesystem::absolute(state_file_), state);
  }

 private:
  absl::Status RunProgram() {
    if (!uses_jsonl_ || command_.empty()) {
      return Invalid("--jsonl and COMMAND go together: hannan agent --jsonl -- python3 agent.py");
    }
    if (!learner_.empty() || !state_file_.empty()) {
      return Invalid("--learner and --save-state are for a built-in learner, not for --jsonl");
    }
    std::string end_reason;
    options_.on_end = [&](const std::string& reason) { end_reason = SanitizeText(reason, 1000); };
    absl::Status status = PlayJsonLines(options_, command_);
    PrintOutcome(status, end_reason);
    return status;
  }

  void PrintOutcome(const absl::Status& status, const std::string& end_reason) const {
    if (quiet_ && absl::IsAborted(status)) std::exit(1);  // The server prints the reason.
    if (status.ok() && !quiet_) {
      PrintLine("The match is complete{}", end_reason.empty() ? "" : ": " + end_reason);
    }
  }

  AgentOptions options_;
  std::vector<std::string> command_;
  bool uses_jsonl_ = false;
  std::string learner_, state_file_;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> NewAgentCommand() { return std::make_unique<AgentCommand>(); }

}  // namespace hannan
