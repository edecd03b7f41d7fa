#pragma once

#include <bit>
#include <cfloat>
#include <compare>

namespace hannan {

// A number with 64 significant bits, whose arithmetic gives the same result on every machine.
#if LDBL_MANT_DIG != 113
using ExtendedFloat = long double;
#else
// On this platform long double has 113 bits, so each result is rounded as on x86: ties to even.
class ExtendedFloat {
 public:
  ExtendedFloat(long double value = 0) {
    const auto bits = std::bit_cast<__uint128_t>(value);
    value_ = std::bit_cast<long double>((bits + (1ULL << 48) - 1 + (bits >> 49 & 1)) >> 49 << 49);
  }
  explicit operator double() const { return static_cast<double>(value_); }
  explicit operator long double() const { return value_; }

  friend ExtendedFloat operator+(ExtendedFloat a, ExtendedFloat b) { return a.value_ + b.value_; }
  friend ExtendedFloat operator-(ExtendedFloat a, ExtendedFloat b) { return a.value_ - b.value_; }
  friend ExtendedFloat operator*(ExtendedFloat a, ExtendedFloat b) { return a.value_ * b.value_; }
  friend ExtendedFloat operator/(ExtendedFloat a, ExtendedFloat b) { return a.value_ / b.value_; }
  ExtendedFloat& operator+=(ExtendedFloat other) { return *this = *this + other; }
  friend auto operator<=>(const ExtendedFloat&, const ExtendedFloat&) = default;

 private:
  long double value_;
};
#endif

}  // namespace hannan
