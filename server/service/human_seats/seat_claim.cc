#include "server/service/human_seats/seat_claim.h"

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "server/engine/base/secrets.h"
#include "server/store/files/files.h"

namespace hannan {
namespace {

constexpr std::int64_t kMaxClaimBytes = 1000;

std::string HashLinkToken(const std::string& link_token) {
  return DeriveToken(link_token, "claim");
}

std::string FormatClaim(const SeatCredentials& credentials) {
  return absl::StrCat(HashLinkToken(credentials.link_token), " ",
                      DeriveToken(credentials.link_token, "browser/" + credentials.browser_key),
                      "\n");
}

}  // namespace

SeatClaim::SeatClaim(const Path& match_directory, int seat)
    : path_(match_directory / "claims" / absl::StrCat("seat-", seat)) {}

bool SeatClaim::IsHeld(const std::string& link_token) const {
  return !absl::IsNotFound(Verify({link_token, ""}));
}

absl::Status SeatClaim::Verify(const SeatCredentials& credentials) const {
  std::error_code error;
  // An unreadable claim is an error, never a free seat.
  if (std::filesystem::exists(path_, error) || error) {
    const auto stored = ReadFile(path_, kMaxClaimBytes);
    if (!stored.ok()) return absl::UnavailableError("the seat's claim file cannot be read");
    if (AreTokensEqual(*stored, FormatClaim(credentials))) return absl::OkStatus();
    if (stored->starts_with(HashLinkToken(credentials.link_token))) {
      return absl::PermissionDeniedError("another browser has taken this seat");
    }
  }
  return absl::NotFoundError("no browser has taken this seat");
}

absl::Status SeatClaim::Acquire(const SeatCredentials& credentials) const {
  if (absl::Status status = Verify(credentials); !absl::IsNotFound(status)) return status;
  HANNAN_RETURN_IF_ERROR(MakeDirectories(path_.parent_path()));
  return ReplaceFile(path_, FormatClaim(credentials));
}

}  // namespace hannan
