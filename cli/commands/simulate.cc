#include "cli/match_options.h"
#include "cli/progress_bar.h"
#include "server/engine/base/resource_limits.h"
#include "server/service/loop/signals.h"
#include "server/store/results/result_writer.h"

namespace hannan {
namespace {

class SimulateCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"simulate",
            "Play the same match as `run`, with the same results, in one process",
            match_options_.GetOptions({{"-j,--threads", &thread_count_, "The number of threads"}}),
            {"hannan simulate examples/cournot.yaml --set replicas=4096",
             "hannan simulate examples/prisoners_dilemma.yaml --threads 2 \\\n"
             "      --set feedback.noise.gaussian.sigma=10"}};
  }

  absl::Status Run() override {
    if (thread_count_ < 1 || thread_count_ > 4096) {
      return Invalid("--threads must be from 1 to 4096, got ", thread_count_);
    }
    HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, match_options_.LoadPlan());
    HANNAN_RETURN_IF_ERROR(CheckSimulable(*plan));
    InstallSignalHandlers();
    HANNAN_ASSIGN_OR_RETURN(const auto result_writer,
                            ResultWriter::Create(*plan, match_options_.GetOutputDirectory()));
    match_options_.PrintPayoffTable();
    ProgressBar bar(plan->rounds(), "round");
    const auto progress = [&](int played) {
      bar.Update(played);
      return CheckSignals();
    };
    HANNAN_ASSIGN_OR_RETURN(const MatchResult match_result,
                            Simulate(*plan, thread_count_, progress, {result_writer.get()}));
    bar.Clear();
    return match_options_.PrintResults(match_result, false);
  }

 private:
  MatchOptions match_options_;
  int thread_count_ = GetAvailableCoreCount();
};

}  // namespace

std::unique_ptr<Command> NewSimulateCommand() { return std::make_unique<SimulateCommand>(); }

}  // namespace hannan
