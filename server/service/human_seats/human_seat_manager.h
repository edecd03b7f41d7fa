#pragma once

#include <map>
#include <set>

#include "server/service/http_play/http_play_service.h"
#include "server/service/human_seats/seat_claim.h"
#include "server/service/matches/match_manager.h"

namespace hannan {

// Manages the seats of human players, keyed by link token. A link admits only the first browser
// that opens it. Thread-safe.
class HumanSeatManager {
 public:
  HumanSeatManager(MatchManager& match_manager, const HttpPlayService& play_service)
      : match_manager_(match_manager), play_service_(play_service) {}

  // Claims the seat if it is free, and returns the client that plays it. `name` is the player's
  // name in the results. Returns PermissionDeniedError if another browser holds the seat.
  absl::StatusOr<HttpPlayService::Client> ClaimSeat(const SeatCredentials& credentials,
                                                    const std::string& name);

  // Makes AssignClassSeat assign seats in matches created from `request`.
  void EnableClassLink(v1::CreateRequest request);
  std::string GetClassToken() const { return match_manager_.access().GetToken("class"); }
  // Returns the link token of the next free seat, starting a match if there is none.
  absl::StatusOr<std::string> AssignClassSeat();

  // Returns the class link and the links of the free seats of `match`, which may be null.
  v1::Invitations GetInvitations(const MatchManager::Entry* match) const;
  // The link token does not reveal `seat_token`, with which an agent could take over the seat.
  static std::string DeriveLinkToken(const std::string& seat_token);
  static std::string GetSeatUrlPath(const std::string& seat_token) {
    return "/play#token=" + DeriveLinkToken(seat_token);
  }

 private:
  struct ClaimedSeat {
    Path match_directory;
    int index;
    std::string seat_token;
  };

  absl::StatusOr<ClaimedSeat> AcquireSeat(const SeatCredentials& credentials);
  std::optional<std::string> ReserveFreeSeat(const std::string& name);

  MatchManager& match_manager_;
  const HttpPlayService& play_service_;
  std::mutex claim_mutex_;  // Serializes SeatClaim::Acquire.
  std::mutex mutex_;        // Guards claimed_seats_.
  // By link token. It outlives a match, whose page can then still be reloaded.
  std::map<std::string, ClaimedSeat> claimed_seats_;
  mutable std::mutex class_mutex_;  // Guards the members below.
  std::optional<v1::CreateRequest> class_request_;
  std::set<std::string> assigned_link_tokens_;
};

}  // namespace hannan
