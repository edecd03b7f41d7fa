#include "server/service/human_seats/human_seat_manager.h"

#include "server/engine/base/secrets.h"
#include "server/engine/spec/spec_file.h"
#include "server/store/journal/journal.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {

constexpr std::size_t kMaxClaimedSeats = 5000;
constexpr std::string_view kClassPrefix = "class-";

bool WasNeverJoined(const MatchManager::Entry& match, int seat) {
  return seat < match.status.seats_size() && match.status.seats(seat).agent().empty();
}

bool IsVacant(const MatchManager::Entry& match, int seat) {
  return seat < match.status.seats_size() &&
         IsEnumName(match.status.seats(seat).state(), SeatState::kVacant);
}

// Returns the rounds in which the referee acted for `seat`; none without a journal.
std::set<int> ReadMissedRounds(const Path& match_directory, int seat) {
  std::set<int> missed_rounds;
  auto reader = JournalReader::Open(match_directory / kJournalName);
  for (v1::JournalRecord record; reader.ok() && reader->Next(record).value_or(false);) {
    for (const v1::Incident& incident : record.incidents()) {
      if (incident.seat() == seat && IsEnumName(incident.kind(), IncidentKind::kSubstituted)) {
        missed_rounds.insert(incident.round());
      }
    }
  }
  return missed_rounds;
}

v1::SeatDetails DescribeSeat(const v1::Summary& summary, const v1::Seat& seat) {
  v1::SeatDetails details;
  details.set_title(summary.game());
  for (const v1::PlayerSummary& player : summary.players()) {
    v1::RevealedGame::Player& revealed_player = *details.add_players();
    revealed_player.set_name(player.name());
    if (details.players_size() - 1 == seat.player() || !seat.revealed().empty()) {
      *revealed_player.mutable_labels() = player.actions();
    }
  }
  return details;
}

v1::SeatDetails DescribeScores(const v1::Summary& summary) {
  v1::SeatDetails details;
  for (const v1::PlayerSummary& player : summary.players()) {
    if (!player.metrics().contains("payoff")) continue;
    v1::SeatDetails::Score& score = *details.add_scores();
    score.set_name(player.name());
    score.set_agent(player.agent());
    score.set_payoff(player.metrics().at("payoff").mean());
    score.set_bound(player.metrics().contains("regret_bound"));
    const auto regret = player.metrics().find(score.bound() ? "regret_bound" : "regret");
    if (regret != player.metrics().end()) score.set_regret(regret->second.mean());
  }
  return details;
}

PersonOptions MakePersonOptions(const Path& match_directory, int seat) {
  const auto source = ReadSpec(match_directory / "spec.yaml", {});
  const bool are_bids_capped = source.ok() && !source->spec.game().auction().budgets().empty();
  const auto get_details = [match_directory, are_bids_capped](const v1::ServerMessage& message) {
    const v1::Summary summary = LoadSummary(match_directory).value_or(v1::Summary());
    if (message.has_end()) {
      return message.end().outcome() == v1::End::OUTCOME_COMPLETE ? DescribeScores(summary)
                                                                  : v1::SeatDetails();
    }
    v1::SeatDetails details = DescribeSeat(summary, message.seat());
    details.set_bids_capped(are_bids_capped);
    return details;
  };
  return {.missed_rounds = ReadMissedRounds(match_directory, seat), .get_details = get_details};
}

}  // namespace

std::string HumanSeatManager::DeriveLinkToken(const std::string& seat_token) {
  return absl::StrCat(AccessControl::ParseMatchName(seat_token), ".",
                      DeriveToken(seat_token, "link"));
}

absl::StatusOr<HumanSeatManager::ClaimedSeat> HumanSeatManager::AcquireSeat(
    const SeatCredentials& credentials) {
  const std::string& link_token = credentials.link_token;
  std::unique_lock lock(mutex_);
  if (const auto found = claimed_seats_.find(link_token); found != claimed_seats_.end()) {
    ClaimedSeat seat = found->second;
    lock.unlock();
    absl::Status verify_status = SeatClaim(seat.match_directory, seat.index).Verify(credentials);
    if (verify_status.ok()) return seat;
    if (!absl::IsNotFound(verify_status)) return verify_status;
  } else {
    lock.unlock();
  }
  const auto match = match_manager_.Find(AccessControl::ParseMatchName(link_token))
                         .value_or(MatchManager::Entry());
  for (const auto& [index, seat_token] : match.human_seat_tokens) {
    if (!AreTokensEqual(DeriveLinkToken(seat_token), link_token)) continue;
    {
      const std::scoped_lock claim_lock(claim_mutex_);
      HANNAN_RETURN_IF_ERROR(SeatClaim(match.directory, index).Acquire(credentials));
    }
    lock.lock();
    if (claimed_seats_.size() >= kMaxClaimedSeats) {
      std::erase_if(claimed_seats_, [this](const auto& entry) {
        return !play_service_.HasConnection(entry.first);
      });
    }
    return claimed_seats_[link_token] = {match.directory, index, seat_token};
  }
  return absl::NotFoundError("the link is incomplete, or its match is no longer in play");
}

absl::StatusOr<HttpPlayService::Client> HumanSeatManager::ClaimSeat(
    const SeatCredentials& credentials, const std::string& name) {
  HANNAN_ASSIGN_OR_RETURN(const ClaimedSeat seat, AcquireSeat(credentials));
  HttpPlayService::Client client{
      .token = credentials.link_token,
      .make_person_options = std::bind_front(MakePersonOptions, seat.match_directory, seat.index)};
  client.join.set_token(seat.seat_token);
  client.join.set_name(name.empty() ? "a person" : name);
  return client;
}

void HumanSeatManager::EnableClassLink(v1::CreateRequest request) {
  const std::scoped_lock lock(class_mutex_);
  class_request_ = std::move(request);
}

std::optional<std::string> HumanSeatManager::ReserveFreeSeat(const std::string& name) {
  const auto match = match_manager_.Find(name);
  if (!match.ok()) return std::nullopt;
  for (const auto& [seat, seat_token] : match->human_seat_tokens) {
    std::string link_token = DeriveLinkToken(seat_token);
    if (WasNeverJoined(*match, seat) && !SeatClaim(match->directory, seat).IsHeld(link_token) &&
        assigned_link_tokens_.insert(link_token).second) {
      return link_token;
    }
  }
  return std::nullopt;
}

absl::StatusOr<std::string> HumanSeatManager::AssignClassSeat() {
  const std::scoped_lock lock(class_mutex_);
  if (!class_request_) return absl::NotFoundError("this server has no class");
  const v1::MatchList list = match_manager_.List();
  for (const v1::MatchStatus& match : list.matches()) {
    if (!match.name().starts_with(kClassPrefix)) continue;
    if (auto token = ReserveFreeSeat(match.name())) return *token;
  }
  int match_number = 0;
  do {
    class_request_->set_name(absl::StrCat(std::string(kClassPrefix), ++match_number));
  } while (PathExists(match_manager_.directory() / class_request_->name()));
  HANNAN_RETURN_IF_ERROR(match_manager_.Create(*class_request_).status());
  if (auto token = ReserveFreeSeat(class_request_->name())) return *token;
  return absl::InternalError("the new match has no seat for a person");
}

v1::Invitations HumanSeatManager::GetInvitations(const MatchManager::Entry* match) const {
  v1::Invitations invitations;
  const std::scoped_lock lock(class_mutex_);
  if (class_request_) invitations.set_everyone("/play#class=" + GetClassToken());
  if (match == nullptr) return invitations;
  for (const auto& [seat, seat_token] : match->human_seat_tokens) {
    const std::string link_token = DeriveLinkToken(seat_token);
    if (SeatClaim(match->directory, seat).IsHeld(link_token)) continue;
    // A seat whose claim was deleted is offered again, but not one that a gRPC agent plays.
    const bool is_available =
        WasNeverJoined(*match, seat)
            ? !assigned_link_tokens_.contains(link_token)
            : play_service_.HasConnection(link_token) || IsVacant(*match, seat);
    if (is_available) (*invitations.mutable_seats())[seat] = GetSeatUrlPath(seat_token);
  }
  return invitations;
}

}  // namespace hannan
