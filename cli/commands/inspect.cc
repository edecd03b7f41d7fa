#include "cli/inspection_text.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "server/engine/analysis/inspection.h"
#include "server/engine/base/json.h"
#include "server/engine/match/theorems.h"

namespace hannan {
namespace {

class InspectCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"inspect",
            "Show a game's payoffs, dominated actions and equilibria, and a spec's theorems",
            {{"GAME_OR_SPEC", &name_, "A .nfg, .csv or .tsv file, a classic game's name, or a spec",
              true},
             {"--set", &overrides_, "Override a field of the spec: path=value. May be repeated"},
             {"--json", &json_, "Print JSON, with indices in place of labels"},
             CreateGeneratedInOption(generated_in_)},
            {"hannan inspect stag_hunt", "hannan inspect game.nfg --json",
             "hannan inspect examples/cournot.yaml"}};
  }

  absl::Status Run() override {
    auto standalone_game = LoadGameAsSpec(name_);
    const bool is_spec = !standalone_game;
    if (standalone_game && !overrides_.empty()) return Invalid("--set needs a spec, not a game");
    HANNAN_ASSIGN_OR_RETURN(SpecFile source,
                            standalone_game ? *std::move(standalone_game)
                                            : LoadSpec(FindSpec(name_), overrides_, generated_in_));
    if (source.spec.rounds() == 0) source.spec.set_rounds(1);
    source.spec.set_replicas(1);
    HANNAN_ASSIGN_OR_RETURN(
        const PlanPtr plan,
        Plan::Create(std::move(source), GetBuiltInLearnerFactory(), {.open = true}));
    v1::Inspection inspection = InspectGame(plan->game());
    for (v1::Theorem& theorem : CheckTheorems(*plan)) {
      *inspection.add_theorems() = std::move(theorem);
    }
    if (is_spec && inspection.theorems().empty()) {
      inspection.add_notes(
          "No theorem of the two papers covers this spec: they are about hedge and "
          "mirror_descent.");
    }
    Print("{}", json_ ? ToJson(inspection, true) : FormatInspection(inspection));
    return absl::OkStatus();
  }

 private:
  std::string name_, generated_in_;
  std::vector<std::string> overrides_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace hannan
