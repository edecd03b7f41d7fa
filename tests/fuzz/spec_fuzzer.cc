// An accepted spec must round-trip through YAML, and its first rounds must play without error.
#include "server/engine/match/match.h"
#include "server/engine/spec/yaml.h"
#include "tests/fuzz/fuzz.h"

namespace hannan {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto source = ParseRemoteSpec(BytesToString(data, size), {});
  if (!source.ok()) return 0;
  double profile_count = 1;  // A large random game is legitimately slow.
  for (const int count : source->spec.game().random().actions()) {
    profile_count *= std::max(count, 1);
  }
  if (profile_count > 1000) return 0;
  const auto plan = Plan::Create(*std::move(source), GetBuiltInLearnerFactory());
  if (!plan.ok() || (*plan)->game().player_count() > 100) return 0;
  const v1::Spec& spec = (*plan)->spec();
  Require(CreatePlanOrDie(WriteYaml(spec))->spec().rounds() == spec.rounds());
  if (!CheckSimulable(**plan).ok()) return 0;
  RoundDriver driver(**plan, {0, 1}, LocalSeats::kAllBatched);
  while (driver.rounds_played() < 3 && !driver.finished()) {
    Require(driver.Advance().ok());
    for (int i = 0; i < (*plan)->seat_count(); ++i) {
      Require(CheckFeasible((*plan)->game().role(i).actions, driver.round().actions[i]).ok());
    }
  }
  return 0;
}

}  // namespace hannan
