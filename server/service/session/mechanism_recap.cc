#include "server/service/session/mechanism_recap.h"

#include <cmath>

#include "common/status.h"
#include "common/text.h"
#include "common/wire.h"
#include "server/engine/match/mechanism_wire.h"

namespace hannan {
namespace {

// The tolerance allows for a library that sums in a different order.
absl::Status CompareWithJournal(const char* field, int player,
                                const google::protobuf::RepeatedField<double>& values,
                                const Batch& expected) {
  if (values.size() != expected.size()) {
    return LengthMismatchError(field, values.size(), expected.rows(), expected.replicas());
  }
  double scale = 0;
  for (const double value : expected.cells()) scale = std::max(scale, std::abs(value));
  for (int i = 0; i < values.size(); ++i) {
    if (std::abs(values[i] - expected[i]) <= 1e-9 * scale) continue;
    return Invalid("the `", field, "` of player ", player, " in replica ", i % expected.replicas(),
                   " is ", FormatDouble(values[i]), ", but the journal has ",
                   FormatDouble(expected[i]),
                   ". To resume, the mechanism must start in its first state, and draw random "
                   "numbers only from the match's key");
  }
  return absl::OkStatus();
}

}  // namespace

MechanismRecap::MechanismRecap(const Plan& plan, JournalReader journal, int last_round)
    : driver_(plan), replayer_(std::move(journal), driver_), last_round_(last_round) {}

absl::StatusOr<std::unique_ptr<MechanismRecap>> MechanismRecap::Open(const Plan& plan,
                                                                     const Path& journal,
                                                                     int last_round) {
  HANNAN_ASSIGN_OR_RETURN(JournalReader reader, JournalReader::Open(journal));
  std::unique_ptr<MechanismRecap> recap(new MechanismRecap(plan, std::move(reader), last_round));
  HANNAN_RETURN_IF_ERROR(recap->AdvanceToQuery());
  return recap;
}

absl::Status MechanismRecap::AdvanceToQuery() {
  while (!is_finished()) {
    HANNAN_ASSIGN_OR_RETURN(const bool supplied, replayer_.SupplyInput());
    if (!supplied) {
      return absl::DataLossError(
          absl::StrCat("the journal has no round ", driver_.rounds_played() + 1));
    }
    if (driver_.awaited() != Awaited::kActions) break;
    HANNAN_RETURN_IF_ERROR(driver_.Advance());
  }
  return absl::OkStatus();
}

void MechanismRecap::WriteNextQuery(v1::Query& query) {
  WriteQuery(driver_, query);
  query.set_recap(true);
}

absl::Status MechanismRecap::AcceptPayoffs(const v1::Payoffs& payoffs) {
  const int seat_count = driver_.plan().seat_count();
  if (payoffs.players_size() != seat_count) {
    return Invalid("expected payoffs for ", FormatCount(seat_count, "player"), ", got ",
                   payoffs.players_size());
  }
  const RoundOutputs& expected = driver_.mechanism_outputs();
  for (int i = 0; i < seat_count; ++i) {
    const v1::Payoffs::Player& player = payoffs.players(i);
    if (driver_.awaited() == Awaited::kOutcomes) {
      HANNAN_RETURN_IF_ERROR(
          CompareWithJournal("payoff", i, player.payoff(), expected.outcomes[i].payoff));
    }
    if (expected.next_contexts.empty()) continue;
    HANNAN_RETURN_IF_ERROR(CompareWithJournal("next_context", i, player.next_context(),
                                              expected.next_contexts[i].values));
  }
  HANNAN_RETURN_IF_ERROR(driver_.Advance());
  return AdvanceToQuery();
}

}  // namespace hannan
