#include "server/service/web/public_url.h"

#include <regex>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {

absl::StatusOr<PublicUrl> PublicUrl::Parse(const std::string& text) {
  constexpr std::size_t kMaxUrlLength = 1000;
  const std::regex pattern(
      R"(((https?)://([\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(\d+))?(?:/[\w.~%-]+)*)/?)");
  std::smatch parts;
  if (text.size() <= kMaxUrlLength && std::regex_match(text, parts, pattern)) {
    const bool uses_tls = parts[2] == "https";
    int port = uses_tls ? 443 : 80;
    if ((!parts[4].matched || absl::SimpleAtoi(parts.str(4), &port)) && port > 0 && port <= 65535) {
      return PublicUrl{parts.str(1), absl::StrCat(parts.str(3), ":", port), uses_tls};
    }
  }
  return Invalid(QuoteText(text),
                 ": expected http[s]://HOST[:PORT][/PATH], such as "
                 "https://games.example.org/hannan");
}

}  // namespace hannan
