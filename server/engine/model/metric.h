#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/engine/model/game.h"

namespace hannan {

inline constexpr int kWholeGame = -1;

// What a metric declares about a series, so that no other code has to recognize its name.
struct SeriesTraits {
  enum class Role : std::uint8_t {
    kOther,
    kMeanPayoff,
    kRegret,
    kAction,      // A component of the last action, or its share in a group.
    kConverged,   // 1 in a replica that `stop` has ended, and otherwise 0.
    kBasinStart,  // A coordinate of the first strategy. The next series is that of the last.
  };

  Role role = Role::kOther;
  bool partial = false;  // Its statistics skip the replicas in which it is NaN.
  bool curve = false;    // Its components form one curve, so reports sample all of them.
};

// One number per replica at each recorded round. A group's is the mean over its members.
struct Series {
  std::string name;         // Such as "regret" or "action[2]".
  int player = kWholeGame;  // The seat.
  Index component = -1;
  SeriesTraits traits;
  // For a group: where its members' values start among the member rows; see MetricWriter.
  std::optional<Index> first_member_row;
};

// Receives the output of metrics, one series after another.
class MetricWriter {
 public:
  // Appends each series' description to `series`, and computes no values.
  MetricWriter(const Game& game, std::vector<Series>& series) : game_(game), series_(&series) {}
  // Writes the n-th series into row n of `values`. The member rows follow the first `series_count`
  // rows, and receive each member's value in each series of a group.
  MetricWriter(const Game& game, Batch& values, ReplicaRange replicas, Index series_count)
      : game_(game), values_(&values), replicas_(replicas), next_member_row_(series_count) {}

  // Writes value(lane) for each lane of the seat's series `name`, or `name[component]`. The lanes
  // of kWholeGame are the replicas. NaN is unknown.
  template <class Value>
  void Write(std::string_view name, int seat, Index component, const Value& value) {
    const Index member_count = seat == kWholeGame ? 1 : game_.role(seat).member_count();
    const Index first_member_row = next_member_row_;
    if (member_count > 1) next_member_row_ += member_count;
    if (series_ != nullptr) {
      series_->push_back({std::string(name), seat, component});
      if (component >= 0) absl::StrAppend(&series_->back().name, "[", component, "]");
      if (member_count > 1) series_->back().first_member_row = first_member_row;
      return;
    }
    for (Index m = 0; m < member_count; ++m) {
      double* const row =
          &(*values_)(member_count > 1 ? first_member_row + m : next_row_, replicas_.first);
      for (Index r = 0; r < replicas_.count; ++r) row[r] = value(m * replicas_.count + r);
    }
    if (member_count > 1) WriteMean(first_member_row, member_count);
    ++next_row_;
  }
  template <class Value>
  void Write(std::string_view name, int seat, const Value& value) {
    Write(name, seat, -1, value);
  }
  // Sets the traits of the series just written.
  void SetTraits(SeriesTraits traits) {
    if (series_ != nullptr) series_->back().traits = traits;
  }

 private:
  void WriteMean(Index first_row, Index row_count) {
    for (Index r = replicas_.first; r < replicas_.first + replicas_.count; ++r) {
      double sum = 0;
      for (Index m = 0; m < row_count; ++m) sum += (*values_)(first_row + m, r);
      (*values_)(next_row_, r) = sum / static_cast<double>(row_count);
    }
  }

  const Game& game_;
  std::vector<Series>* series_ = nullptr;
  Batch* values_ = nullptr;
  ReplicaRange replicas_;
  Index next_row_ = 0;
  Index next_member_row_ = 0;
};

// Observes every round. The default Add marks the observer as one that needs no rounds.
class RoundObserver {
 public:
  virtual ~RoundObserver() = default;
  virtual void Add(const Round& /*round*/) { ignores_rounds_ = true; }

  // Calls Add on each observer. After round 1, removes those that do not override it.
  static void AddToAll(const Round& round, std::vector<RoundObserver*>& observers) {
    for (RoundObserver* observer : observers) observer->Add(round);
    if (round.number == 1) {
      std::erase_if(observers,
                    [](const RoundObserver* observer) { return observer->ignores_rounds_; });
    }
  }

 private:
  bool ignores_rounds_ = false;
};

// Measures a block of replicas from noise-free outcomes, in constant memory.
class Metric : public RoundObserver {
 public:
  // Called at recorded rounds, after Add. Always writes the same series in the same order.
  virtual void Read(const Round& round, MetricWriter& out) const = 0;
};

using Metrics = std::vector<std::unique_ptr<Metric>>;

inline void ReadAllMetrics(const Metrics& metrics, const Round& round, MetricWriter out) {
  for (const auto& metric : metrics) metric->Read(round, out);
}

}  // namespace hannan
