#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/progress_bar.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/service/loop/signals.h"
#include "server/studies/sweep/sweep_runner.h"

namespace hannan {
namespace {

// Prints the warnings, and returns an error if cells failed.
absl::Status ReportSweepProblems(const SweepTotals& totals) {
  if (!totals.known_faults.empty()) std::cerr << "Warning: " << totals.known_faults << ".\n";
  if (totals.unsettled_count > 0) {
    std::cerr << "Warning: some replicas did not settle in "
              << FormatCount(totals.unsettled_count, "cell")
              << ", where `converged` is below 1. Raise `rounds`.\n";
  }
  return totals.failures;
}

class SweepCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "sweep",
        "Play a spec at every combination of the values in its `sweep:`",
        {{"SPEC", &spec_, "A spec with `sweep:`, or the sweep.json of one", true},
         {"-o,--out", &out_,
          "The directory for the results. Cells that it already holds are skipped", true},
         {"--set", &overrides_, "Override a field of the spec: path=value. May be repeated"},
         {"--shard", &shard_, "I/N: play only part I of N, counted from 0, for `hannan merge`"},
         {"-j,--threads", &threads_, "The maximum number of cells to play at once"},
         {"--keep", &keep_, "Keep each cell's own result directory, in OUT/cells"},
         {"--curves", &curves_, "Store every recorded round, for curves over rounds in the report"},
         {"--plan", &plan_only_,
          "Only write OUT/sweep.json, which holds the seed and the game files"},
         {"-q,--quiet", &quiet_, "Print only errors"},
         CreateGeneratedInOption(generated_in_)},
        {"hannan sweep examples/sweep.yaml --out results/noise",
         "hannan sweep examples/sweep.yaml --shard 3/8 --out shards/3"}};
  }

  absl::Status Run() override {
    const TimePoint start = std::chrono::steady_clock::now();
    if (threads_ < 1 || threads_ > 4096) {
      return Invalid("--threads must be from 1 to 4096, got ", threads_);
    }
    HANNAN_ASSIGN_OR_RETURN(const Shard shard, Shard::Parse(shard_));
    const auto stored = Sweep::LoadStored(out_);
    HANNAN_ASSIGN_OR_RETURN(
        Sweep sweep,
        Sweep::Load(FindSpec(spec_), overrides_, stored.ok() ? &*stored : nullptr, generated_in_));
    if (curves_ && stored.ok() && !stored->plan().curves()) {
      return Invalid(out_, " holds a sweep without curves; to store them, choose another --out");
    }
    if (curves_ || (stored.ok() && stored->plan().curves())) sweep.EnableCurves();
    if (shard.count > 1 && sweep.has_random_seed()) {
      return Invalid("shards must share their seed; set `seed` in ", spec_);
    }
    if (plan_only_) return OpenSweepDirectory(sweep, shard, out_).status();

    InstallSignalHandlers();
    std::optional<ProgressBar> bar;
    const auto progress = [&](int finished_count, int total_count) {
      (bar ? *bar : bar.emplace(total_count, "cell")).Update(finished_count);
    };
    HANNAN_ASSIGN_OR_RETURN(
        const SweepOutcome outcome,
        PlaySweep(sweep, shard, out_, {GetBuiltInLearnerFactory(), threads_, keep_, progress}));
    bar.reset();
    if (!quiet_) {
      PrintLine("Played {} in {:.2f} s, and skipped {}\nResults: {} (sweep.csv and report.html)",
                FormatCount(outcome.played_count, "cell"),
                SecondsBetween(start, std::chrono::steady_clock::now()),
                outcome.totals.finished_count - outcome.played_count, out_);
    }
    return ReportSweepProblems(outcome.totals);
  }

 private:
  std::string spec_, out_, generated_in_;
  std::string shard_ = "0/1";
  std::vector<std::string> overrides_;
  int threads_ = GetAvailableCoreCount();
  bool keep_ = false;
  bool curves_ = false;
  bool plan_only_ = false;
  bool quiet_ = false;
};

class MergeCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"merge",
            "Merge the shards of a sweep",
            {{"DIR", &directories_, "The directory of each shard", true},
             {"-o,--out", &out_, "The directory for the merged results", true}},
            {"hannan merge shards/* --out results/noise"}};
  }

  absl::Status Run() override {
    HANNAN_ASSIGN_OR_RETURN(
        const SweepTotals totals,
        MergeShards({directories_.begin(), directories_.end()}, GetBuiltInLearnerFactory(), out_));
    HANNAN_RETURN_IF_ERROR(ReportSweepProblems(totals));
    PrintLine("Results: {} (sweep.csv and report.html)", out_);
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> directories_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> NewSweepCommand() { return std::make_unique<SweepCommand>(); }
std::unique_ptr<Command> NewMergeCommand() { return std::make_unique<MergeCommand>(); }

}  // namespace hannan
