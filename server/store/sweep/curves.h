#pragma once

#include <map>
#include <string>
#include <vector>

#include "hannan/v1/ledger.pb.h"
#include "server/engine/match/recording.h"
#include "server/store/files/files.h"

// Encodes and decodes JobRecord.Curves of ledger.proto.
namespace hannan {

struct CurvePoint {
  std::int32_t round, series;
  Statistics statistics;
};
static_assert(sizeof(CurvePoint) == 48);

// Returns DataLossError if the points are truncated or refer to no series.
absl::StatusOr<std::vector<CurvePoint>> UnpackCurves(const v1::JobRecord& record);

// Collects a match's curves, either as its sink or from its result directory.
class CurveRecorder final : public RecordingSink {
 public:
  // The arguments must outlive this object.
  CurveRecorder(const Plan& plan, v1::JobRecord::Curves& curves) : plan_(plan), curves_(curves) {}

  absl::Status OnSnapshot(const Snapshot& snapshot) override;
  absl::Status ReadMetricsCsv(const Path& directory);

 private:
  void AddPoint(int round, const std::string& metric, int player, const Statistics& statistics);

  const Plan& plan_;
  v1::JobRecord::Curves& curves_;
  std::map<std::pair<std::string, int>, int> series_indices_;
};

}  // namespace hannan
