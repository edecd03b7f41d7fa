#include "server/store/results/replay.h"

#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/progress_bar.h"
#include "common/text.h"
#include "server/service/loop/signals.h"
#include "server/store/files/files.h"

namespace hannan {
namespace {

class ReplayCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"replay",
            "Recompute a match from its result directory, and verify its results",
            {{"DIR", &directory_, "The match's result directory, which is not modified", true},
             {"--metrics", &metrics_, "Metrics to add, such as swap_regret,welfare. Needs --out"},
             {"-o,--out", &out_, "A new directory for the recomputed results"},
             {"--csv", &csv_, "A new file for every round's actions, payoffs and feedback"}},
            {"hannan replay results/pd",
             "hannan replay results/pd --metrics swap_regret --out results/pd-swap",
             "hannan replay results/pd --csv rounds.csv"}};
  }

  absl::Status Run() override {
    if (!metrics_.empty() && out_.empty()) {
      return Invalid("--metrics needs --out, as results are never overwritten");
    }
    if (PathExists(csv_)) {
      return Invalid(csv_, " exists, and is never overwritten; choose another --csv");
    }
    InstallSignalHandlers();
    std::optional<ProgressBar> bar;
    const auto progress = [&](int played, int rounds) {
      (bar ? *bar : bar.emplace(rounds, "round")).Update(played);
      return CheckSignals();
    };
    HANNAN_ASSIGN_OR_RETURN(
        const ReplayResult result,
        ReplayAndVerify({directory_, metrics_, out_, csv_, GetBuiltInLearnerFactory(), progress}));
    bar.reset();
    const char* const agreement =
        result.has_all_results ? "and final.csv agree" : "agrees as far as it goes";
    PrintLine("Replayed {}{}: metrics.csv {}", FormatCount(result.rounds_played, "round"),
              result.rounds_played < result.rounds ? " of an unfinished match" : "",
              result.corrected ? "differs, and was recomputed" : agreement);
    if (!result.faults.empty()) {
      PrintLine("The stored results {} from a fault: {}", result.corrected ? "come" : "may come",
                result.faults);
    }
    if (!out_.empty()) PrintLine("Results: {}", out_);
    return absl::OkStatus();
  }

 private:
  std::string directory_, out_, csv_;
  std::vector<std::string> metrics_;
};

}  // namespace

std::unique_ptr<Command> NewReplayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace hannan
