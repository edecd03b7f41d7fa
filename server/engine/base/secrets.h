#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hannan {

// Returns 64 bits from getentropy. Throws std::system_error if that fails.
std::uint64_t GenerateRandomSeed();

// Returns the first 8 bytes, little-endian, of SHA-256 of "hannan/SEED/ROLE/PLAYER". One key
// reveals nothing about another unless the seed is guessed.
std::uint64_t DeriveKey(std::uint64_t seed, std::string_view role, int player);

// Returns 128 random bits as hexadecimal digits.
std::string GenerateToken();

// Returns the first 128 bits of HMAC-SHA-256(secret, purpose) as hexadecimal digits.
std::string DeriveToken(std::string_view secret, std::string_view purpose);

// Compares in constant time. Returns false if either token is empty.
bool AreTokensEqual(std::string_view a, std::string_view b);

}  // namespace hannan
