#include "server/store/results/state_recovery.h"

#include <map>

#include "common/status.h"
#include "server/engine/formats/state_file.h"
#include "server/store/files/npy.h"
#include "server/store/journal/replayer.h"

namespace hannan {
namespace {

// Plays the driver's last round with `learner`. Returns false if it chooses other actions.
bool RepeatRound(const RoundDriver& driver, int seat, Actor& learner) {
  const int round = driver.rounds_played();
  if (driver.next_context(seat) != nullptr) learner.See(driver.round().contexts[seat]);
  const Actions& expected = driver.round().GetIntendedActions(seat);
  Actions actual(driver.plan().game().role(seat).actions, driver.plan().lane_count(seat));
  learner.Act(round, actual);
  Feedback feedback = driver.feedback(seat);
  feedback.playing = nullptr;  // The protocol does not send which replicas have stopped.
  learner.Observe(expected, feedback);
  return std::ranges::equal(actual.indices.cells(), expected.indices.cells()) &&
         std::ranges::equal(actual.points.cells(), expected.points.cells());
}

}  // namespace

absl::Status RecoverStateFiles(const Plan& plan, const Path& directory) {
  std::map<int, LocalLearner> learners;
  for (const int seat : plan.remote_seats()) {
    if (!plan.seat(seat).built_in() || PathExists(directory / GetStateFileName(seat))) continue;
    auto learner = plan.NewLearner(plan.MakeSeat(seat, plan.replicas()));
    if (!learner.view.Save({}).empty()) learners[seat] = std::move(learner);
  }
  if (learners.empty() || !plan.journalled()) return absl::OkStatus();

  HANNAN_ASSIGN_OR_RETURN(JournalReader journal, JournalReader::Open(directory / kJournalName));
  RoundDriver driver(plan);
  Replayer replayer(std::move(journal), driver);
  while (!learners.empty()) {
    HANNAN_ASSIGN_OR_RETURN(const bool has_round, replayer.PlayRound());
    if (!has_round) break;
    std::erase_if(learners, [&](const auto& entry) {
      return !RepeatRound(driver, entry.first, *entry.second.actor);
    });
  }
  for (const auto& [seat, learner] : learners) {
    SavedState state = learner.view.Save(MakeIndexRange(plan.lane_count(seat)));
    AppendRoundArray(driver.rounds_played(), state);
    AppendMemberArray(plan.member_count(seat), state);
    HANNAN_RETURN_IF_ERROR(WriteState(directory / GetStateFileName(seat), state));
  }
  return absl::OkStatus();
}

}  // namespace hannan
