#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/service/session/catch_up_manager.h"
#include "server/service/session/deadline_policy.h"
#include "server/service/session/incident_log.h"
#include "server/service/session/mechanism_connection.h"
#include "server/service/session/seat_table.h"
#include "server/service/session/transcript_log.h"
#include "server/store/results/stored_match.h"

namespace hannan {

// One match as play.proto describes it: the server's side of the protocol, without the transport.
// Every method must be called on the executor's event loop. Slow steps run on a worker thread, and
// the loop does not access the match meanwhile.
//
// session.cc implements rounds and deadlines, session_connections.cc the connections, and
// session_transcripts.cc the transcripts.
class Session final : public SeatListener, public std::enable_shared_from_this<Session> {
 public:
  struct Options {
    std::string name;
    // One for each seat, and a last one for a mechanism.
    std::vector<std::string> tokens;
    bool open_seats = false;
    // The agents were started for this match, so no other agent can replace one that leaves.
    bool managed_agents = false;
    IncidentLog::Logger log;
    std::function<void(Session&)> on_end;
  };

  // Nothing happens until the first Tick or Join.
  Session(std::unique_ptr<StoredMatch> match, Options options, Executor& executor);

  // Admits the agent or mechanism behind `link`, which must stay valid until it is closed or
  // disconnects.
  absl::StatusOr<Admission> Join(const v1::Join& join, SeatLink& link);
  void OnMessage(int seat, const v1::AgentMessage& message) override;
  void OnDrained(int seat) override;
  void OnDisconnect(int seat) override;

  // Call about 20 times a second.
  void Tick();
  // Ends the match asynchronously, keeping the results so far. Later calls are ignored.
  void Stop(const absl::Status& reason, bool cancelled = false);

  v1::MatchStatus GetStatus() const;
  const std::string& name() const { return options_.name; }
  int rounds_played() const { return rounds_played_; }
  bool ended() const { return phase_ == Phase::kEnded; }
  // OK if every round was played and stored. Requires ended().
  const absl::Status& outcome() const { return stop_request_->reason; }
  const v1::Summary& summary() const { return stored_match_->summary(); }

 private:
  // In the first two phases, round rounds_played_ + 1 is open.
  enum class Phase : std::uint8_t {
    kAwaitingSeats,  // Some seat is still vacant.
    kAwaitingActions,
    kAwaitingPayoffs,  // From a mechanism.
    kProcessing,       // The match is advancing or finishing, possibly on a worker thread.
    kEnded,
  };
  struct StopRequest {
    absl::Status reason;
    bool cancelled = false;
  };
  struct WaitState {
    TimePoint start_time;
    bool logged = false;
  };
  // Measured about once a second, when the journal is also synced.
  struct Throughput {
    TimePoint sample_time;
    int round = 0;
    double rounds_per_second = 0;
    bool syncing = false;
  };

  bool is_complete() const { return awaited_ == Awaited::kNothing; }
  bool is_round_open() const { return phase_ <= Phase::kAwaitingActions; }
  void RecordIncident(IncidentKind kind, int seat, const std::string& detail = "") {
    incident_log_.RecordIncident(kind, seat, rounds_played_ + 1, detail);
  }
  void EnterPhase(Phase phase) {
    phase_ = phase;
    wait_ = {executor_.Now()};
  }

  // Rounds.
  absl::Status AcceptAction(int seat, const v1::AgentMessage& message);
  // Makes all progress that needs no further input: stores incidents, continues catch-ups, and
  // plays or finishes the match.
  void Advance();
  // Advances the driver, whose input is complete, and then calls OnDriverAdvanced. Slow work runs
  // on a worker thread.
  void AdvanceDriver();
  // Accesses only the match and substituted_seats_. With `is_time_slice`, it plays rounds until the
  // time slice ends.
  absl::Status RunDriver(bool is_time_slice);
  void OnDriverAdvanced(const absl::Status& status);
  void QueryMechanism();
  void OpenRound();
  void SendFeedback(int seat);
  void Finish();

  // Deadlines. GetAwaitedSeats returns the seats that block the match; a mechanism has the index
  // after the last seat.
  std::vector<int> GetAwaitedSeats() const;
  void EnforceDeadlines(double elapsed_seconds);
  void MaybeForfeit(int seat);
  void UpdateThroughputAndSync();

  // Connections.
  absl::StatusOr<int> ChooseSeat(const v1::Join& join) const;
  absl::StatusOr<Admission> AdmitAgent(int seat, const v1::Join& join, SeatLink& link);
  absl::StatusOr<Admission> AdmitMechanism(const v1::Join& join, SeatLink& link);
  void RecordJoin(int seat, const v1::Join& join, std::string name, bool plays_suggestion);
  void SendSeatMessage(int seat);
  void ContinueCatchUp(int seat);
  void VacateSeat(int seat, IncidentKind kind, const std::string& detail);
  // Records the incident, and stops the match if `is_fatal`.
  void HandleConnectionLoss(int seat, IncidentKind kind, const std::string& detail, bool is_fatal);
  std::string FormatSeatName(int seat) const;

  // Transcripts.
  absl::Status AcceptTranscript(int seat, const v1::AgentMessage& message);
  void StoreNewTranscriptEntries();
  void SendStoredTranscript(int seat);

  std::unique_ptr<StoredMatch> stored_match_;
  Match& match_;
  const Plan& plan_;
  Options options_;
  Executor& executor_;
  DeadlinePolicy policy_;
  SeatTable seats_;
  IncidentLog incident_log_;
  CatchUpManager catch_up_manager_;
  TranscriptLog transcript_log_{match_, stored_match_->directory() / kJournalName, executor_};
  std::optional<MechanismConnection> mechanism_;

  Phase phase_ = Phase::kAwaitingSeats;
  // Copies of the driver's state, which the loop may read while the driver runs.
  int rounds_played_;
  Awaited awaited_;
  std::vector<int> substituted_seats_;  // Seats that the server acts for in this round.
  std::optional<StopRequest> stop_request_;
  v1::ServerMessage feedback_message_;

  double work_seconds_;  // A decaying maximum of the time that a round takes to compute.
  WaitState wait_{executor_.Now()};
  TimePoint last_tick_time_ = wait_.start_time;
  Throughput throughput_{wait_.start_time, rounds_played_};
  std::optional<TimePoint> play_start_time_;
};

// Returns the only error that an agent without a valid token receives, so that it learns nothing
// about the match.
absl::Status InvalidTokenError();

}  // namespace hannan
