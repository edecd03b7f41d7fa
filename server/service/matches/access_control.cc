#include "server/service/matches/access_control.h"

#include <arpa/inet.h>

#include "absl/strings/ascii.h"
#include "server/engine/base/secrets.h"

namespace hannan {

absl::StatusOr<AccessControl> AccessControl::Load(const Path& directory) {
  namespace fs = std::filesystem;
  const Path path = directory / "operator";
  std::error_code error;
  if (!fs::exists(path, error)) {
    HANNAN_RETURN_IF_ERROR(MakeDirectories(directory));
    HANNAN_RETURN_IF_ERROR(ReplaceFile(path, GenerateToken() + "\n", 0600));
  }
  if ((fs::status(path, error).permissions() & (fs::perms::group_all | fs::perms::others_all)) !=
      fs::perms::none) {
    return Invalid("others can read ", path.string(),
                   "; delete it to get a new token, or chmod it to 600");
  }
  HANNAN_ASSIGN_OR_RETURN(std::string token, ReadFile(path, 1000));
  absl::StripAsciiWhitespace(&token);
  if (token.size() < 32) {
    return Invalid(path.string(), " is too short to be a token: it has ", token.size(),
                   " characters, expected at least 32; delete it to get a new one");
  }
  return AccessControl(token);
}

std::string AccessControl::ParseBearerToken(std::string_view header) {
  constexpr std::string_view kScheme = "Bearer ";
  return header.starts_with(kScheme) ? std::string(header.substr(kScheme.size())) : "";
}

bool AccessControl::HasBearerToken(std::string_view header, std::string_view token) {
  return AreTokensEqual(ParseBearerToken(header), token);
}

std::string AccessControl::GetToken(const std::string& purpose) const {
  return DeriveToken(operator_token_, purpose);
}

bool AccessControl::IsTeacher(std::string_view header) const {
  return HasBearerToken(header, GetTeacherToken()) || IsOperator(header);
}

bool AccessControl::IsViewer(std::string_view header) const {
  return HasBearerToken(header, GetViewerToken()) || IsTeacher(header);
}

std::vector<std::string> AccessControl::GetSeatTokens(const std::string& match,
                                                      const Plan& plan) const {
  std::vector<std::string> tokens;
  for (int seat = 0; seat <= plan.seat_count(); ++seat) {
    const std::string purpose = absl::StrCat("seat/", match, "/", plan.seed(), "/", seat);
    tokens.push_back(absl::StrCat(match, ".", GetToken(purpose)));
  }
  return tokens;
}

bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ipv4{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ipv4) == 1 && ntohl(ipv4.s_addr) >> 24 == 127);
}

}  // namespace hannan
