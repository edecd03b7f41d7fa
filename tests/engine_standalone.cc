// Simulates a match and prints its summary. It links only the engine and the learners.
#include <iostream>

#include "client/learners/learners.h"
#include "server/engine/base/json.h"
#include "server/engine/match/match.h"
#include "server/engine/spec/spec_file.h"

namespace hannan {
namespace {

absl::StatusOr<MatchResult> SimulateSpec(const std::string& yaml) {
  HANNAN_ASSIGN_OR_RETURN(SpecFile source, ParseRemoteSpec(yaml, {}));
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan,
                          Plan::Create(std::move(source), GetBuiltInLearnerFactory()));
  return Simulate(*plan, 2, [](int) { return absl::OkStatus(); }, {});
}

}  // namespace
}  // namespace hannan

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  const auto ending = hannan::SimulateSpec(argc > 1 ? argv[1] : "");
  std::cout << (ending.ok() ? hannan::ToJson(ending->summary, true) : ending.status().ToString());
  return ending.ok() ? 0 : 1;
}
