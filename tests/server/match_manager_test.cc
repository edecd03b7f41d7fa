#include "server/service/matches/match_manager.h"

#include "client/learners/learners.h"
#include "tests/support/fake_executor.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kOneAgentSpec[] =
    "{game: stag_hunt, rounds: 3, report: false, players: [{hosted: true}, {external: true}]}";

class MatchManagerTest : public testing::Test {
 protected:
  // Destroys every match without stopping it, as SIGKILL does.
  void Restart(bool open_seats = false) {
    const LearnerFactory learners = GetBuiltInLearnerFactory();
    match_manager_ = std::make_unique<MatchManager>(
        MatchManager::Options{
            .directory = temp_directory_.path(), .open_seats = open_seats, .learners = learners},
        AccessControl("secret"), loop_);
    ResumeMatches(temp_directory_.path(), learners, *match_manager_);
    loop_.RunAll();
  }
  void SetUp() override { Restart(); }

  absl::StatusOr<v1::CreateReply> Create(const std::string& name,
                                         const char* spec = kOneAgentSpec) {
    v1::CreateRequest request;
    request.set_name(name);
    request.set_spec_yaml(spec);
    auto reply = match_manager_->Create(request);
    loop_.RunAll();
    return reply;
  }
  std::string CreateMatchAndGetToken(const std::string& name) {
    return Create(name).value().seat_tokens().at(1);
  }

  absl::StatusOr<Admission> Join(const std::string& token, const std::string& match = "") {
    v1::Join join;
    join.set_token(token);
    join.set_match(match);
    return match_manager_->Admit(join, links_.emplace_back());
  }

  void PlayRounds(const std::string& token, int round_count) {
    const Admission admission = Join(token).value();
    v1::AgentMessage message;
    message.mutable_action()->add_indices(0);
    for (int round = 1; round <= round_count; ++round) {
      message.mutable_action()->set_round(round);
      admission.listener->OnMessage(admission.seat, message);
      loop_.RunAll();
    }
  }

  void Cancel(const std::string& name) {
    match_manager_->Cancel(name);
    loop_.RunAll();
  }

  std::vector<std::string> ListMatchStates() const {
    const v1::MatchList list = match_manager_->List();
    std::vector<std::string> lines;
    for (const auto& match : list.matches()) lines.push_back(match.name() + " " + match.state());
    return lines;
  }

  TempDir temp_directory_;
  FakeExecutor loop_;
  std::deque<FakeLink> links_;
  std::unique_ptr<MatchManager> match_manager_;
};

TEST_F(MatchManagerTest, TokenIdentifiesMatchAndSeat) {
  CreateMatchAndGetToken("a");
  EXPECT_EQ(Join(CreateMatchAndGetToken("b")).value().seat, 1);
  EXPECT_EQ(links_.back().received.at(0).seat().match(), "b");
}

TEST_F(MatchManagerTest, RejectedJoinDoesNotRevealMatchNames) {
  const std::string token = CreateMatchAndGetToken("a");
  CreateMatchAndGetToken("b");
  for (const char* match : {"b", "none"}) {
    EXPECT_EQ(Join("", match).status(), InvalidTokenError());
    EXPECT_EQ(Join(token, match).status(), InvalidTokenError());
  }
  EXPECT_THAT(match_manager_->FormatMetrics(), HasSubstr("hannan_joins_refused_total 4\n"));
}

TEST_F(MatchManagerTest, OpenSeatsRequireMatchNameOnlyWithMultipleMatches) {
  Restart(true);
  EXPECT_EQ(Join("").status().code(), StatusCode::kNotFound);
  CreateMatchAndGetToken("a");
  EXPECT_EQ(Join("").status(), absl::OkStatus());
  CreateMatchAndGetToken("b");
  EXPECT_THAT(std::string(Join("").status().message()), HasSubstr("--match"));
  EXPECT_EQ(Join("", "b").status(), absl::OkStatus());
}

TEST_F(MatchManagerTest, MatchNamesAreUnique) {
  CreateMatchAndGetToken("match-1");
  EXPECT_EQ(Create("match-1").status().code(), StatusCode::kAlreadyExists);
  std::filesystem::create_directory(temp_directory_.path() / "match-2");
  EXPECT_EQ(Create("").value().name(), "match-3");
}

TEST_F(MatchManagerTest, FailedCreateLeavesNoEntryOrFiles) {
  EXPECT_EQ(Create("a/b").status().code(), StatusCode::kInvalidArgument);
  EXPECT_EQ(Create("a", "{game: stag_hunt, rounds: -1}").status().code(),
            StatusCode::kInvalidArgument);
  EXPECT_TRUE(std::filesystem::is_empty(temp_directory_.path()));
  std::filesystem::create_directories(temp_directory_.path() / "used/notes");
  EXPECT_FALSE(Create("used").ok());
  EXPECT_TRUE(match_manager_->idle());
  EXPECT_THAT(ListMatchStates(), ElementsAre());
}

TEST_F(MatchManagerTest, ListsActiveMatchesThenMostRecentlyEnded) {
  PlayRounds(CreateMatchAndGetToken("a"), 3);
  CreateMatchAndGetToken("b");
  CreateMatchAndGetToken("c");
  Cancel("b");
  EXPECT_THAT(ListMatchStates(), ElementsAre("c waiting", "b incomplete", "a complete"));
}

TEST_F(MatchManagerTest, EachRoundIsCountedOnce) {
  PlayRounds(CreateMatchAndGetToken("a"), 3);
  PlayRounds(CreateMatchAndGetToken("b"), 2);
  match_manager_->Tick();
  match_manager_->Tick();
  EXPECT_THAT(match_manager_->FormatMetrics(), HasSubstr("hannan_rounds_total 5\n"));
  EXPECT_THAT(match_manager_->FormatMetrics(), HasSubstr("hannan_matches_in_play 1\n"));
}

TEST_F(MatchManagerTest, CloseStopsEveryMatchAndRejectsCreate) {
  PlayRounds(CreateMatchAndGetToken("a"), 1);
  match_manager_->Close(absl::UnavailableError("stopped"));
  EXPECT_EQ(Create("b").status().code(), StatusCode::kUnavailable);
  EXPECT_TRUE(match_manager_->idle());
  EXPECT_EQ(links_.back().received.back().end().outcome(), v1::End::OUTCOME_STOPPED);
  Restart();
  EXPECT_THAT(ListMatchStates(), ElementsAre("a waiting"));
}

TEST_F(MatchManagerTest, RestartResumesInterruptedMatchesWithSameTokens) {
  PlayRounds(CreateMatchAndGetToken("complete"), 3);
  CreateMatchAndGetToken("cancelled");
  Cancel("cancelled");
  const std::string token = CreateMatchAndGetToken("cut");
  PlayRounds(token, 2);
  Restart();
  EXPECT_THAT(ListMatchStates(), testing::UnorderedElementsAre(
                                     "cut waiting", "cancelled incomplete", "complete complete"));
  ASSERT_EQ(Join(token).status(), absl::OkStatus());
  EXPECT_EQ(links_.back().received.at(0).seat().next_round(), 3);
}

TEST_F(MatchManagerTest, ListsUnresumableMatchWithReason) {
  PlayRounds(CreateMatchAndGetToken("a"), 1);
  ASSERT_EQ(ReplaceFile(temp_directory_.path() / "a/spec.yaml", "game: ["), absl::OkStatus());
  Restart();
  EXPECT_TRUE(match_manager_->idle());
  EXPECT_THAT(match_manager_->Find("a").value().status.reason(), HasSubstr("could not be resumed"));
}

}  // namespace
}  // namespace hannan
