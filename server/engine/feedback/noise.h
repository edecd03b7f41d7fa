#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/random.h"
#include "hannan/v1/spec.pb.h"

namespace hannan {

// Zero-mean noise for one seat, independent across rows, replicas and rounds.
class Noise {
 public:
  // Returns null if `spec` has no noise or its sigma is 0.
  static absl::StatusOr<std::unique_ptr<Noise>> Create(const v1::Noise& spec,
                                                       const RandomKeys& keys, Index rows,
                                                       ReplicaRange replicas);
  virtual ~Noise() = default;

  // Optional: draws the round's variates ahead of Add.
  virtual void Prepare(int round) = 0;

  // noisy = exact + the round's noise.
  virtual void Add(int round, const Batch& exact, Batch& noisy) = 0;
};

}  // namespace hannan
