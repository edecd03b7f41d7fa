#include "server/engine/feedback/noise.h"

#include <cmath>
#include <numbers>

#include "common/kernels/kernels.h"
#include "common/limits.h"
#include "common/loops.h"
#include "common/random.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {
namespace {

using NoiseOr = absl::StatusOr<std::unique_ptr<Noise>>;

// The parameters of a seat's noise stream.
struct VariateSource {
  template <class Stream>
  Stream CreateStream(Index variates_per_value = 1) const {
    return {keys, Purpose::kNoise, rows * variates_per_value, replicas};
  }
  const RandomKeys& keys;
  Index rows;
  ReplicaRange replicas;
};

// Returns a Noise whose Add calls add(variates of the round, exact, noisy).
template <class Stream, class Transform>
std::unique_ptr<Noise> MakeNoise(Stream stream, Transform add) {
  struct StreamNoise final : Noise {
    StreamNoise(Stream s, Transform r) : stream(std::move(s)), transform(r) {}
    void Prepare(int round) override { stream.At(round); }
    void Add(int round, const Batch& exact, Batch& noisy) override {
      transform(stream.At(round), exact, noisy);
    }
    Stream stream;
    Transform transform;
  };
  return std::make_unique<StreamNoise>(std::move(stream), add);
}

NoiseOr MakeGaussianNoise(const v1::Noise::Scaled& spec, const VariateSource& source) {
  return MakeNoise(source.CreateStream<NormalStream>(),
                   [sigma = spec.sigma()](const float* z, const Batch& v, Batch& out) {
                     ForEach(v.size(), [&, z, sigma](Index i) { out[i] = v[i] + sigma * z[i]; });
                   });
}

NoiseOr MakeUniformNoise(const v1::Noise::Scaled& spec, const VariateSource& source) {
  const double width = 2 * std::numbers::sqrt3 * spec.sigma();
  return MakeNoise(
      source.CreateStream<UniformStream>(), [=](const double* u, const Batch& v, Batch& out) {
        ForEach(v.size(), [&, u, width](Index i) { out[i] = v[i] + width * (u[i] - 0.5); });
      });
}

// Uses inverse transform sampling.
NoiseOr MakeLaplaceNoise(const v1::Noise::Scaled& spec, const VariateSource& source) {
  const double b = spec.sigma() / std::numbers::sqrt2;
  return MakeNoise(
      source.CreateStream<UniformStream>(), [=](const double* u, const Batch& v, Batch& out) {
        ForEach(v.size(), [&, u](Index i) { out[i] = 1 - 2 * std::abs(u[i] - 0.5); });
        Log(out, out);
        ForEach(v.size(),
                [&, u, b](Index i) { out[i] = v[i] + b * std::copysign(out[i], u[i] - 0.5); });
      });
}

NoiseOr MakeLogNormalNoise(const v1::Noise::LogNormal& spec, const VariateSource& source) {
  const double shape = spec.has_shape() ? spec.shape() : 1;
  HANNAN_RETURN_IF_ERROR(CheckRange("shape", shape, 0.01, 2));
  const double mean = Exp(shape * shape / 2);
  const double scale = spec.sigma() / (mean * std::sqrt(mean * mean - 1));
  return MakeNoise(
      source.CreateStream<NormalStream>(), [=](const float* z, const Batch& v, Batch& out) {
        ForEach(v.size(), [&, z, shape](Index i) { out[i] = shape * z[i]; });
        Exp(out, out);
        ForEach(v.size(), [&, scale, mean](Index i) { out[i] = v[i] + scale * (out[i] - mean); });
      });
}

// Bailey's polar method, with the radius and the angle taken from a pair of normals.
NoiseOr MakeStudentTNoise(const v1::Noise::StudentT& spec, const VariateSource& source) {
  const double dof = spec.has_dof() ? spec.dof() : 3;
  if (!(dof > 2 && dof <= 1e6)) {
    return PrependField("dof",
                        Invalid("must be above 2, for a finite variance, and at most 1e6, not ",
                                FormatDouble(dof)));
  }
  const double scale = spec.sigma() * std::sqrt(dof - 2);
  return MakeNoise(
      source.CreateStream<NormalStream>(2), [=](const float* z, const Batch& v, Batch& out) {
        const auto radius_sq = [z, w = z + v.size()](Index i) {
          return double{z[i]} * z[i] + double{w[i]} * w[i];
        };
        ForEach(v.size(), [&, radius_sq, dof](Index i) { out[i] = radius_sq(i) / dof; });
        Exp(out, out);
        ForEach(v.size(), [&, radius_sq, z, scale](Index i) {
          out[i] = v[i] + scale * z[i] * std::sqrt(DivideOrZero(Max(out[i] - 1, 0), radius_sq(i)));
        });
      });
}

template <class Spec>
NoiseOr CheckAndMakeNoise(const char* name, const Spec& spec, const VariateSource& source,
                          NoiseOr (*make)(const Spec&, const VariateSource&)) {
  if (!spec.has_sigma()) return PrependField(name, Invalid("needs `sigma`, as in {sigma: 1}"));
  HANNAN_RETURN_IF_ERROR(
      PrependField(name, CheckRange("sigma", spec.sigma(), 0, limits::kMaxMagnitude)));
  NoiseOr noise = PrependField(name, make(spec, source));
  if (noise.ok() && spec.sigma() == 0) return nullptr;
  return noise;
}

}  // namespace

NoiseOr Noise::Create(const v1::Noise& spec, const RandomKeys& keys, Index rows,
                      ReplicaRange replicas) {
  const VariateSource source{keys, rows, replicas};
  using N = v1::Noise;
  // clang-format off
  switch (spec.kind_case()) {
    case N::kGaussian: return CheckAndMakeNoise("gaussian", spec.gaussian(), source, MakeGaussianNoise);
    case N::kUniform: return CheckAndMakeNoise("uniform", spec.uniform(), source, MakeUniformNoise);
    case N::kLaplace: return CheckAndMakeNoise("laplace", spec.laplace(), source, MakeLaplaceNoise);
    case N::kLognormal: return CheckAndMakeNoise("lognormal", spec.lognormal(), source, MakeLogNormalNoise);
    case N::kStudentT: return CheckAndMakeNoise("student_t", spec.student_t(), source, MakeStudentTNoise);
    case N::kNone: case N::KIND_NOT_SET: break;
  }
  // clang-format on
  return nullptr;
}

}  // namespace hannan
