#include "common/simd.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/kernels/targets.h"
#include "hwy/highway.h"

namespace hannan {
namespace {

// Cached, because Highway omits the targets that SetSimdTarget has disabled.
const std::vector<std::int64_t>& GetSupportedTargets() {
  static const auto targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string GetTargetName(std::int64_t target) {
  // The last target's name varies with Highway's release.
  if (target == GetSupportedTargets().back()) return "baseline";
  return target == HWY_AVX3 ? "avx512" : absl::AsciiStrToLower(hwy::TargetName(target));
}

internal::LoopWidth GetLoopWidth(std::int64_t target) {
  if (target <= HWY_AVX3) return internal::LoopWidth::kAvx512;
  return target == HWY_AVX2 ? internal::LoopWidth::kAvx2 : internal::LoopWidth::kBaseline;
}

}  // namespace

internal::LoopWidth internal::loop_width = GetLoopWidth(GetSupportedTargets().front());

std::vector<std::string> ListSimdTargets() {
  std::vector<std::string> names;
  for (const std::int64_t target : GetSupportedTargets()) names.push_back(GetTargetName(target));
  return names;
}

absl::Status SetSimdTarget(const std::string& name) {
  for (const std::int64_t target : GetSupportedTargets()) {
    if (GetTargetName(target) != name) continue;
    hwy::DisableTargets(target - 1);  // Better targets have lower bits.
    internal::loop_width = GetLoopWidth(target);
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("this CPU cannot run '", name, "'; choose from ",
                                                 absl::StrJoin(ListSimdTargets(), ", ")));
}

}  // namespace hannan
