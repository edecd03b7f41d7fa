#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/engine/plan/plan.h"
#include "server/store/files/files.h"

namespace hannan {

// Issues and checks tokens. Every other token is derived from the operator token by a one-way
// function, so all survive a restart and none has to be stored.
class AccessControl {
 public:
  explicit AccessControl(std::string operator_token) : operator_token_(std::move(operator_token)) {}

  // Reads the operator token from `directory`/operator, and creates that file with mode 0600 if it
  // is missing. Fails if other users have access to the file or the token is too short.
  static absl::StatusOr<AccessControl> Load(const Path& directory);

  // Each `header` is the value of an Authorization header. Returns "" if it has no bearer token.
  static std::string ParseBearerToken(std::string_view header);
  static bool HasBearerToken(std::string_view header, std::string_view token);
  bool IsOperator(std::string_view header) const { return HasBearerToken(header, operator_token_); }
  std::string GetToken(const std::string& purpose) const;
  // The teacher token grants viewer access, and also access to the links of human seats.
  std::string GetTeacherToken() const { return GetToken("teacher"); }
  bool IsTeacher(std::string_view header) const;
  // The viewer token is read-only, and reveals no seed or payoff table of an active match.
  std::string GetViewerToken() const { return GetToken("viewer"); }
  bool IsViewer(std::string_view header) const;

  // Returns "MATCH.SECRET" for each seat, followed by one for a mechanism.
  std::vector<std::string> GetSeatTokens(const std::string& match, const Plan& plan) const;
  static std::string ParseMatchName(const std::string& token) {
    return token.substr(0, token.find('.'));
  }

 private:
  std::string operator_token_;
};

// Returns whether `address`, a HOST:PORT, is reachable only from this machine.
bool IsLoopback(const std::string& address);

}  // namespace hannan
