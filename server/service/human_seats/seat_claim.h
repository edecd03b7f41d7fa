#pragma once

#include <string>

#include "absl/status/status.h"
#include "server/engine/base/read_file.h"

namespace hannan {

// What a browser sends with each request for a seat.
struct SeatCredentials {
  // The token in the seat's link, which a whole class may have seen.
  std::string link_token;
  // A random secret that the browser generated and keeps.
  std::string browser_key;
};

// The record of which browser holds a seat's link. It is a file in the match's directory, so that
// it survives a restart and deleting it releases the seat. The file holds only one-way hashes.
// Any thread may read a claim, but calls of Acquire must be serialized.
class SeatClaim {
 public:
  SeatClaim(const Path& match_directory, int seat);

  // A claim on another token does not count: `hannan run` issues new links when it resumes.
  bool IsHeld(const std::string& link_token) const;

  // Returns PermissionDeniedError if another browser holds the link, NotFoundError if none does.
  absl::Status Verify(const SeatCredentials& credentials) const;

  // As Verify, but if no browser holds the link, stores the claim of `credentials`.
  absl::Status Acquire(const SeatCredentials& credentials) const;

 private:
  Path path_;
};

}  // namespace hannan
