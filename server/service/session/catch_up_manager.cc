#include "server/service/session/catch_up_manager.h"

#include <chrono>

#include "server/service/session/round_messages.h"
#include "server/store/journal/replayer.h"

namespace hannan {

v1::ServerMessage MakeRecapMessage(const RoundDriver& driver, int seat) {
  v1::ServerMessage message;
  v1::Recap& recap = *message.mutable_recap();
  ToWireWithoutReport(driver.rounds_played(), driver.round().GetIntendedActions(seat),
                      *recap.mutable_action());
  WriteFeedback(driver, seat, /*is_substituted=*/false, *recap.mutable_feedback());
  if (driver.next_context(seat) != nullptr) {
    ToWire(driver.round().contexts[seat], *message.mutable_context());
    ToWire(*driver.next_context(seat), *recap.mutable_next_context());
  }
  return message;
}

class CatchUpManager::RecapReader {
 public:
  RecapReader(PlanPtr plan, Path journal_path, int seat, int observed_round)
      : plan_(std::move(plan)),
        journal_path_(std::move(journal_path)),
        seat_(seat),
        observed_round_(observed_round) {}

  // Returns the recaps that fit in about 50 ms and 1 MiB, which may be none.
  RecapsOrError ReadRecaps(int last_round) {
    if (!replayer_) {
      HANNAN_ASSIGN_OR_RETURN(JournalReader reader, JournalReader::Open(journal_path_));
      replayer_.emplace(std::move(reader), driver_.emplace(*plan_));
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    std::vector<v1::ServerMessage> recaps;
    std::size_t byte_count = 0;
    while (driver_->rounds_played() < last_round && byte_count < (1 << 20) &&
           std::chrono::steady_clock::now() < deadline) {
      HANNAN_ASSIGN_OR_RETURN(const bool has_round, replayer_->PlayRound());
      if (!has_round) {
        return absl::DataLossError(absl::StrCat(journal_path_.string(), " ends after round ",
                                                driver_->rounds_played(), ", expected at least ",
                                                last_round, " rounds"));
      }
      if (driver_->rounds_played() > observed_round_) {
        byte_count += 500 + recaps.emplace_back(MakeRecapMessage(*driver_, seat_)).ByteSizeLong();
      }
    }
    return recaps;
  }

 private:
  PlanPtr plan_;
  Path journal_path_;
  int seat_;
  int observed_round_;
  std::optional<RoundDriver> driver_;
  std::optional<Replayer> replayer_;
};

void CatchUpManager::FetchRecaps(int seat, int observed_round, int last_round,
                                 std::function<void(const RecapsOrError&)> on_done) {
  if (!readers_.contains(seat)) {
    constexpr std::size_t kMaxReaderCount = 4;  // Each reader holds a copy of the match's state.
    std::set<int> active_seats = fetching_seats_;
    for (const auto& [other_seat, reader] : readers_) active_seats.insert(other_seat);
    if (active_seats.size() >= kMaxReaderCount) return;
    readers_[seat] = std::make_shared<RecapReader>(plan_, journal_path_, seat, observed_round);
  }
  fetching_seats_.insert(seat);
  executor_.OffloadWithResult(
      [reader = readers_[seat], last_round] { return reader->ReadRecaps(last_round); },
      [this, seat, on_done = std::move(on_done)](const RecapsOrError& recaps) {
        fetching_seats_.erase(seat);
        const bool was_removed = recaps.ok() && !readers_.contains(seat);
        was_removed ? on_done(std::vector<v1::ServerMessage>()) : on_done(recaps);
      });
}

}  // namespace hannan
