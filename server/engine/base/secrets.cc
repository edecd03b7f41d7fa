#include "server/engine/base/secrets.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace hannan {

std::uint64_t GenerateRandomSeed() {
  std::uint64_t seed = 0;
  // There is no fallback, because a predictable seed would make tokens guessable.
  if (getentropy(&seed, sizeof seed) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return seed;
}

std::uint64_t DeriveKey(std::uint64_t seed, std::string_view role, int player) {
  const std::string text = absl::StrCat("hannan/", seed, "/", std::string(role), "/", player);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  // Looking the algorithm up costs more than hashing, and every player of a group has two keys.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, sha256, nullptr);
  std::uint64_t key = 0;
  for (int i = 7; i >= 0; --i) key = key << 8 | digest[i];
  return key;
}

std::string GenerateToken() {
  return absl::StrCat(absl::Hex(GenerateRandomSeed(), absl::kZeroPad16),
                      absl::Hex(GenerateRandomSeed(), absl::kZeroPad16));
}

std::string DeriveToken(std::string_view secret, std::string_view purpose) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
       reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(), digest.data(),
       nullptr);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), 16});
}

bool AreTokensEqual(std::string_view a, std::string_view b) {
  return !a.empty() && a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace hannan
