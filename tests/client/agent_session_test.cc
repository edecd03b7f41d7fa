#include "client/sdk/agent_session.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

namespace hannan {
namespace {

// Plays action 1, transcribes each of its actions, and logs the calls that it gets.
class LoggingPlayer final : public TranscribingPlayer {
 public:
  explicit LoggingPlayer(std::vector<std::string>& calls) : calls_(calls) {}

  void Act(int round, Actions& actions) override {
    calls_.push_back("act " + std::to_string(round));
    actions.indices.Fill(1);
    entries_.emplace_back().set_round(round);
  }
  void CatchUp(int round, Actions& /*actions*/) override {
    calls_.push_back("catch up " + std::to_string(round));
  }
  void Observe(const Actions& played, const Feedback& /*feedback*/) override {
    calls_.push_back("observe action " + std::to_string(played.indices[0]));
  }
  std::vector<v1::TranscriptEntry> TakeTranscript() override { return std::exchange(entries_, {}); }
  void Recall(const v1::TranscriptEntry& entry) override {
    calls_.push_back("recall " + entry.reply());
  }

 private:
  std::vector<std::string>& calls_;
  std::vector<v1::TranscriptEntry> entries_;
};

class AgentSessionTest : public testing::Test {
 protected:
  // Returns the number of transcript entries in the reply, or -1 if there is no reply.
  int Deliver(const std::string& text) {
    v1::ServerMessage message;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
    const v1::AgentMessage* reply = session_.HandleMessage(message).value();
    return reply == nullptr ? -1 : reply->transcript_size();
  }
  int DeliverSeat(const std::string& fields) {
    return Deliver("seat { match: 'm' actions { finite { count: 2 } } rounds: 9 replicas: 1 " +
                   fields + " feedback: FEEDBACK_KIND_BANDIT }");
  }

  Seat seat_;
  std::vector<std::string> calls_;
  PlayerFactory make_player_ = [this](const Seat& seat, const v1::Learner& /*suggested*/) {
    seat_ = seat;
    return std::unique_ptr<Player>(std::make_unique<LoggingPlayer>(calls_));
  };
  AgentSession session_{v1::Join(), make_player_};
};

TEST_F(AgentSessionTest, ThePlayerIsToldTheInstructionsLabelsAndRules) {
  DeliverSeat(
      "next_round: 1 instructions: 'i' rules: 'r' parameters_json: '{}' labels: ['a', 'b'] "
      "revealed_labels { labels: 'c' }");
  EXPECT_EQ(seat_.instructions + seat_.rules + seat_.parameters_json, "ir{}");
  EXPECT_THAT(seat_.labels, testing::ElementsAre("a", "b"));
  EXPECT_THAT(seat_.revealed_labels, testing::ElementsAre(testing::ElementsAre("c")));
}

TEST_F(AgentSessionTest, ARestartedPlayerRecallsItsTranscriptAndCatchesUpWithoutActing) {
  DeliverSeat("next_round: 1 catching_up: true transcript_length: 1");
  Deliver("transcript { round: 1 reply: 'stored' }");
  Deliver("recap { action { indices: 1 } feedback { round: 1 values: 0 } }");
  EXPECT_EQ(Deliver("resume { round: 2 }"), 1);
  EXPECT_THAT(calls_,
              testing::ElementsAre("recall stored", "catch up 1", "observe action 1", "act 2"));
}

TEST_F(AgentSessionTest, AnEntryIsSentAgainOnlyIfTheServerLacksIt) {
  EXPECT_EQ(DeliverSeat("next_round: 1"), 1);
  EXPECT_EQ(DeliverSeat("next_round: 1"), 1);
  EXPECT_EQ(DeliverSeat("next_round: 1 transcript_length: 1"), 0);
  EXPECT_EQ(Deliver("feedback { round: 1 values: 0 }"), 1);
  EXPECT_EQ(Deliver("feedback { round: 2 values: 0 }"), 1);
}

}  // namespace
}  // namespace hannan
