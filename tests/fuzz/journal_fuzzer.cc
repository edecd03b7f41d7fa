// Replays the input as it is, and again with each run of bytes between two 0xFF framed as a record,
// since random bytes would never pass the checksums.
#include <zlib.h>

#include <sstream>

#include "absl/strings/str_split.h"
#include "server/store/journal/replayer.h"
#include "tests/fuzz/fuzz.h"

namespace hannan {
namespace {

std::string EncodeUint32(std::size_t value) { return {reinterpret_cast<const char*>(&value), 4}; }

std::string EncodeCrc32(const std::string& bytes) {
  return EncodeUint32(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void ReplayAll(const Plan& plan, const std::string& bytes) {
  auto reader = JournalReader::Open(std::make_unique<std::istringstream>(bytes), "file");
  if (!reader.ok()) return;
  RoundDriver driver(plan);
  Replayer replayer(*std::move(reader), driver);
  while (replayer.PlayRound().value_or(false)) {
    Require(CheckFeasible(plan.game().role(0).actions, driver.round().actions[0]).ok());
  }
  Require(replayer.valid_byte_count() <= std::ssize(bytes) &&
          driver.rounds_played() <= plan.rounds());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const PlanPtr plans[] = {
      CreatePlanOrDie("{game: shapley, rounds: 4, seed: 1, players: [{}, {hosted: true}]}"),
      CreatePlanOrDie(
          "{game: {mechanism: {players: [{actions: {box: {lower: [0], upper: [9]}}}]}}, "
          "rounds: 4}")};
  std::string framed = "HANNANJ\n" + EncodeUint32(1);
  const std::vector<std::string> bodies = absl::StrSplit(BytesToString(data, size), '\xFF');
  for (const std::string& body : bodies) {
    framed += EncodeUint32(body.size()) + EncodeCrc32(EncodeUint32(body.size())) +
              EncodeCrc32(body) + body;
  }
  for (const PlanPtr& plan : plans) {
    ReplayAll(*plan, BytesToString(data, size));
    ReplayAll(*plan, framed);
  }
  return 0;
}

}  // namespace hannan
