#include "server/service/session/session.h"

#include "tests/support/fake_executor.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::HasSubstr;

class SessionTest : public testing::Test {
 protected:
  void OpenSession(const std::string& extra_fields = "") {
    const PlanPtr plan = CreatePlanOrDie(
        absl::StrCat("{game: rock_paper_scissors, rounds: 6, seed: 1, feedback: {noise: "
                     "{gaussian: {sigma: 1}}}, ",
                     extra_fields, "}"));
    session_.reset();
    session_ = std::make_shared<Session>(
        StoredMatch::Open(plan, directory_.path(), absl::OkStatus).value(),
        Session::Options{.tokens = {"a", "b"}, .open_seats = true}, executor_);
  }

  FakeLink& Join(int seat, std::optional<int> observed = std::nullopt) {
    v1::Join join;
    join.set_seat(seat);
    if (observed) join.set_observed(*observed);
    EXPECT_EQ(session_->Join(join, links_.emplace_back()).status(), absl::OkStatus());
    return links_.back();
  }

  void SendAction(int seat, int round, int action) {
    v1::AgentMessage message;
    message.mutable_action()->set_round(round);
    message.mutable_action()->add_indices(action);
    session_->OnMessage(seat, message);
  }

  void PlayRounds(int first, int last) {
    for (int round = first; round <= last; ++round) {
      for (const int seat : {0, 1}) SendAction(seat, round, (round + seat) % 3);
      executor_.RunAll();
    }
  }

  void AdvanceClock(double seconds) {
    session_->Tick();
    executor_.AdvanceClock(seconds);
    session_->Tick();
    executor_.RunAll();
  }

  TempDir directory_;
  FakeExecutor executor_;
  std::deque<FakeLink> links_;
  std::shared_ptr<Session> session_;
};

TEST_F(SessionTest, RecapsRepeatWhatWasSentEvenAfterARestart) {
  OpenSession();
  const FakeLink& first = Join(0);
  Join(1);
  PlayRounds(1, 4);
  OpenSession();  // As after kill -9.
  const FakeLink& second = Join(0, 0);
  executor_.RunAll();
  ASSERT_EQ(second.received.size(), 6);
  EXPECT_TRUE(second.received[0].seat().catching_up());
  for (int round = 1; round <= 4; ++round) {
    const v1::Recap& recap = second.received[round].recap();
    EXPECT_EQ(recap.feedback().DebugString(), first.received[round].feedback().DebugString());
    EXPECT_EQ(recap.action().indices(0), round % 3);
  }
  EXPECT_EQ(second.received[5].resume().round(), 5);
}

TEST_F(SessionTest, AnAgentAheadOfTheServerRestartsFromRoundOne) {
  OpenSession();
  Join(0);
  Join(1);
  PlayRounds(1, 1);
  session_->OnDisconnect(0);
  EXPECT_EQ(Join(0, 5).received[0].seat().next_round(), 1);
}

TEST_F(SessionTest, ADisconnectDiscardsAnUnplayedAction) {
  OpenSession();
  Join(0);
  Join(1);
  SendAction(0, 1, 0);
  session_->OnDisconnect(0);
  SendAction(1, 1, 0);
  EXPECT_EQ(session_->rounds_played(), 0);
  Join(0, 0);
  SendAction(0, 1, 0);
  EXPECT_EQ(session_->rounds_played(), 1);
}

TEST_F(SessionTest, StopsAfterTheDefaultTimeoutAndNamesTheSeat) {
  OpenSession();
  AdvanceClock(1e6);  // No deadline applies before the seats are taken.
  const FakeLink& link = Join(0);
  Join(1);
  SendAction(0, 1, 0);
  AdvanceClock(59);
  EXPECT_TRUE(session_->GetStatus().seats(1).awaited());
  AdvanceClock(2);
  ASSERT_TRUE(session_->ended());
  EXPECT_EQ(session_->outcome().message(), "waited 60 s for seat 1 in round 1");
  EXPECT_EQ(link.received.back().end().outcome(), v1::End::OUTCOME_STOPPED);
}

TEST_F(SessionTest, SubstitutedActionsAreReportedAndLeadToAForfeit) {
  OpenSession("deadlines: {on_fault: repeat, forfeit_after: 2}");
  Join(0);
  const FakeLink& slow = Join(1);
  PlayRounds(1, 1);
  SendAction(0, 2, 0);
  AdvanceClock(1.5);
  EXPECT_EQ(slow.received.back().feedback().substitute().indices(0), 2);
  SendAction(1, 2, 0);  // A late action is ignored, not rejected.
  EXPECT_FALSE(slow.closed);
  SendAction(0, 3, 0);
  AdvanceClock(1.5);
  EXPECT_THAT(slow.received.back().end().reason(), HasSubstr("forfeited"));
  for (int round = 4; round <= 6; ++round) SendAction(0, round, 0);
  executor_.RunAll();
  EXPECT_EQ(session_->outcome(), absl::OkStatus());
  EXPECT_EQ(session_->summary().players(1).incidents().at("substituted"), 2);
}

TEST_F(SessionTest, AForfeitRecordsTheLastActedRoundEvenAfterARestart) {
  const std::string deadlines = "deadlines: {on_fault: random, forfeit_after: 2}";
  OpenSession(deadlines);
  Join(0);
  Join(1);
  PlayRounds(1, 2);  // Seat 1 wins both.
  for (const int round : {3, 4}) {
    SendAction(0, round, 0);
    AdvanceClock(1.5);
  }
  for (int start = 0; start < 2; ++start) {
    const v1::Forfeit& forfeit = session_->summary().forfeit();
    EXPECT_EQ(forfeit.rounds_played(), 2);
    EXPECT_EQ(forfeit.payoffs(0).mean(), -1);
    EXPECT_EQ(forfeit.payoffs(1).mean(), 1);
    OpenSession(deadlines);
  }
}

TEST_F(SessionTest, ASeatForfeitsWhenItsTotalWaitExceedsMatchSeconds) {
  OpenSession("deadlines: {on_fault: random, round_seconds: 2, match_seconds: 4}");
  const FakeLink& fast = Join(0);
  const FakeLink& slow = Join(1);
  for (int round = 1; round <= 3; ++round) {
    SendAction(0, round, 0);
    AdvanceClock(1.5);
    EXPECT_EQ(slow.closed, round == 3);
    if (!slow.closed) SendAction(1, round, 0);
  }
  EXPECT_EQ(slow.received.back().end().outcome(), v1::End::OUTCOME_FORFEITED);
  EXPECT_EQ(fast.received.back().feedback().round(), 3);
}

TEST_F(SessionTest, AnAgentMayJoinWhileARoundIsOffloaded) {
  executor_.EnableClockDrift();
  OpenSession();
  Join(0);
  Join(1);
  PlayRounds(1, 2);
  for (const int seat : {0, 1}) SendAction(seat, 3, 0);
  session_->OnDisconnect(1);
  const FakeLink& link = Join(1, 2);
  EXPECT_TRUE(link.received.empty());
  executor_.RunAll();
  ASSERT_EQ(link.received.size(), 3);
  EXPECT_EQ(link.received[1].recap().action().round(), 3);
}

TEST_F(SessionTest, ATruncatedJournalResumesAndACorruptByteIsReported) {
  OpenSession();
  Join(0);
  Join(1);
  PlayRounds(1, 3);
  const Path path = directory_.path() / kJournalName;
  const std::string contents = ReadFile(path, 1 << 20).value();
  int previous_rounds = 0;
  for (std::size_t size = 0; size <= contents.size(); ++size) {
    session_.reset();
    ASSERT_TRUE(ReplaceFile(path, contents.substr(0, size)).ok());
    OpenSession();
    EXPECT_GE(session_->rounds_played(), std::exchange(previous_rounds, session_->rounds_played()));
    EXPECT_EQ(previous_rounds == 3, size == contents.size());
  }
  // The last record has 12 bytes of header and 12 of body; damage there is a torn write.
  for (std::size_t offset = 0; offset + 24 < contents.size(); ++offset) {
    std::string damaged = contents;
    damaged[offset] ^= 1;
    auto reader = JournalReader::Open(std::make_unique<std::istringstream>(damaged), "j");
    absl::StatusOr<bool> has_record = reader.ok() ? absl::StatusOr<bool>(true) : reader.status();
    for (v1::JournalRecord record; has_record.ok() && *has_record;) {
      has_record = reader->Next(record);
    }
    EXPECT_FALSE(has_record.ok()) << offset;
  }
}

}  // namespace
}  // namespace hannan
