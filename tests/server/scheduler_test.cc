#include "server/store/ledger/scheduler.h"

#include <fstream>
#include <thread>

#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::ElementsAre;
using testing::Key;

class SchedulerTest : public testing::Test {
 protected:
  absl::Status Restart(const std::string& identity = "seed: 1\n",
                       const std::set<int>& jobs = {0, 1, 2}) {
    scheduler_.reset();
    auto opened = Scheduler::Open(directory_.path(), {"plan.yaml", identity}, jobs);
    if (!opened.ok()) return opened.status();
    scheduler_ = *std::move(opened);
    return absl::OkStatus();
  }
  void SetUp() override { ASSERT_EQ(Restart(), absl::OkStatus()); }

  void FinishNextJob(const std::string& error = "") {
    v1::JobRecord record;
    record.set_job(scheduler_->Claim().value());
    record.set_error(error);
    EXPECT_EQ(scheduler_->Finish(record), absl::OkStatus());
  }

  std::vector<int> ClaimAll() {
    std::vector<int> jobs;
    while (const auto job = scheduler_->Claim()) jobs.push_back(*job);
    return jobs;
  }

  TempDir directory_;
  std::unique_ptr<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, TheLedgerReturnsTheLatestRecordWhetherOrNotItFitsInMemory) {
  for (const std::string& error :
       {std::string("short"), std::string(5 << 20, 'x'), std::string()}) {
    v1::JobRecord record;
    record.set_job(1);
    record.set_error(error);
    ASSERT_EQ(scheduler_->ledger().Append(record), absl::OkStatus());
    EXPECT_TRUE(scheduler_->ledger().Read(1).value().error() == error);
  }
}

TEST_F(SchedulerTest, TheLowestJobThatIsReadyIsClaimedFirst) {
  EXPECT_EQ(scheduler_->Claim([](int) { return false; }), std::nullopt);
  EXPECT_EQ(scheduler_->Claim([](int job) { return job > 0; }), 1);
  EXPECT_EQ(scheduler_->waiting_count(), 2);
  EXPECT_THAT(ClaimAll(), ElementsAre(0, 2));
}

TEST_F(SchedulerTest, NoJobIsClaimedByTwoThreads) {
  std::set<int> jobs;
  for (int job = 0; job < 2000; ++job) jobs.insert(job);
  ASSERT_EQ(Restart("seed: 1\n", jobs), absl::OkStatus());
  std::vector<int> other_jobs;
  std::jthread other([&] { other_jobs = ClaimAll(); });
  std::vector<int> claimed = ClaimAll();
  other.join();
  claimed.insert(claimed.end(), other_jobs.begin(), other_jobs.end());
  std::ranges::sort(claimed);
  EXPECT_THAT(claimed, testing::ElementsAreArray(jobs));
}

TEST_F(SchedulerTest, ARestartSkipsOnlyTheJobsThatSucceeded) {
  FinishNextJob("out of memory");
  FinishNextJob();
  EXPECT_EQ(scheduler_->Claim(), 2);
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_THAT(scheduler_->records(), ElementsAre(Key(1)));
  EXPECT_THAT(ClaimAll(), ElementsAre(0, 2));
}

TEST_F(SchedulerTest, TheLatestRecordOfARequeuedJobApplies) {
  FinishNextJob();
  scheduler_->Requeue(0);
  FinishNextJob("out of memory");
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_TRUE(scheduler_->records().empty());
  EXPECT_THAT(ClaimAll(), ElementsAre(0, 1, 2));
}

TEST_F(SchedulerTest, ATruncatedLineLosesNoOtherRecord) {
  FinishNextJob();
  scheduler_.reset();
  std::ofstream(directory_.path() / kLedgerName, std::ios::app) << R"({"job":1,"sec)";
  ASSERT_EQ(Restart(), absl::OkStatus());
  FinishNextJob();
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_THAT(ClaimAll(), ElementsAre(2));
}

TEST_F(SchedulerTest, ADirectoryIsLockedByOneScheduler) {
  EXPECT_FALSE(Scheduler::Open(directory_.path(), {"plan.yaml", "seed: 1\n"}, {0}).ok());
}

TEST_F(SchedulerTest, AnotherSchedulesResultsAreNeverOverwritten) {
  FinishNextJob();
  EXPECT_EQ(Restart("seed: 2\n").code(), absl::StatusCode::kAlreadyExists);
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_THAT(ClaimAll(), ElementsAre(1, 2));
}

TEST_F(SchedulerTest, ACorruptIdentityIsRestoredFromItsSpare) {
  FinishNextJob();
  std::filesystem::resize_file(directory_.path() / "plan.yaml", 3);
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_EQ(std::filesystem::file_size(directory_.path() / "plan.yaml"), 8);
  EXPECT_THAT(ClaimAll(), ElementsAre(1, 2));
}

TEST_F(SchedulerTest, ResultsWithNoIntactIdentityAreKeptButNotUsed) {
  FinishNextJob();
  for (const char* copy : {"plan.yaml", "spare/plan.yaml"}) {
    std::filesystem::resize_file(directory_.path() / copy, 3);
  }
  ASSERT_EQ(Restart(), absl::OkStatus());
  EXPECT_THAT(ClaimAll(), ElementsAre(0, 1, 2));
  EXPECT_GT(std::filesystem::file_size(directory_.path() / "unidentified" / kLedgerName), 0);
}

}  // namespace
}  // namespace hannan
