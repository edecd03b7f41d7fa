#pragma once

#include <optional>

#include "server/service/loop/executor.h"
#include "server/service/session/seat_link.h"
#include "server/studies/check/trials.h"

namespace hannan {

// Plays one trial with an agent, and finds the first rule of play.proto that it breaks.
// docs/check.md lists the rules.
class ConformanceChecker final : public SeatListener {
 public:
  struct Verdict {
    bool skipped = false;  // The agent does not support the seat.
    std::string rule;      // The violated rule, or empty.
    std::string detail;
  };

  // The agent has `timeout_seconds` to join, to act and to exit.
  ConformanceChecker(const Trial& trial, std::string token, double timeout_seconds,
                     const Executor& clock);

  absl::StatusOr<Admission> Join(const v1::Join& join, SeatLink& link);
  void OnMessage(int seat, const v1::AgentMessage& message) override;
  void OnDisconnect(int seat) override;

  // Checks timeouts; call it periodically. `exit_description` is set once the process has exited.
  void Tick(const std::optional<std::string>& exit_description);

  // Set once the trial has ended.
  const std::optional<Verdict>& verdict() const { return verdict_; }
  const RegretScore& score() const { return score_; }

 private:
  // The agent has been sent End, and only its exit is awaited.
  bool has_sent_end() const { return end_outcome_.has_value(); }
  void HandleAction(const v1::Action& action);
  void EndStream(v1::End::Outcome outcome, const std::string& reason);
  void RequestNextMatch();
  void Fail(const char* rule, const std::string& detail);

  const Trial& trial_;
  const Executor& clock_;
  std::string token_;
  double timeout_seconds_;
  PlanPtr plan_ = MakeTrialPlan(trial_);
  std::unique_ptr<RoundDriver> driver_ = std::make_unique<RoundDriver>(*plan_);
  RegretScore score_;
  SeatLink* link_ = nullptr;
  int completed_match_count_ = 0;  // Matches whose End had `more`.
  bool unsupported_ = false;
  std::optional<v1::End::Outcome> end_outcome_;
  std::optional<Verdict> verdict_;
  TimePoint last_message_time_ = clock_.Now();
};

}  // namespace hannan
