#include "server/service/session/seat_table.h"

#include "tests/support/fake_executor.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

SeatTable MakeTwoSeats(const std::string& players = "{count: 2}",
                       std::optional<int> forfeited_seat = {}) {
  v1::Summary summary;
  for (const int seat : {0, 1}) {
    auto& incidents = *summary.add_players()->mutable_incidents();
    if (seat == forfeited_seat) incidents[GetEnumName(IncidentKind::kForfeited)] = 1;
  }
  return {*CreatePlanOrDie("{game: stag_hunt, rounds: 1, players: [" + players + "]}"), summary};
}

TEST(SeatTable, ARoundWaitsUntilEverySeatHasActedOrMissed) {
  SeatTable seats = MakeTwoSeats();
  seats.SetActionState(0, ActionState::kReceived);
  seats.SetActionState(0, ActionState::kReceived);
  EXPECT_TRUE(seats.any_action_pending());
  seats.SetActionState(1, ActionState::kMissed);
  EXPECT_FALSE(seats.any_action_pending());
  seats.SetActionState(0, ActionState::kPending);
  EXPECT_TRUE(seats.any_action_pending());
}

TEST(SeatTable, AHostedSeatIsNeverAwaited) {
  SeatTable seats = MakeTwoSeats("{hosted: true}, {external: true}");
  EXPECT_EQ(seats[0].state, SeatState::kHosted);
  EXPECT_EQ(seats[1].state, SeatState::kVacant);
  seats.SetActionState(1, ActionState::kReceived);
  EXPECT_FALSE(seats.any_action_pending());
}

TEST(SeatTable, AForfeitPersistsAfterARestart) {
  SeatTable seats = MakeTwoSeats("{count: 2}", 1);
  EXPECT_EQ(seats[1].state, SeatState::kForfeited);
  seats.SetActionState(0, ActionState::kReceived);
  EXPECT_FALSE(seats.any_action_pending());
}

TEST(SeatTable, CountsMatchTheConnectionsAfterAnyUpdates) {
  SeatTable seats = MakeTwoSeats();
  TestRandom random(1);
  for (int step = 0; step < 500; ++step) {
    seats.Update(random.UniformInt(2), [&](SeatConnection& connection) {
      connection.state =
          static_cast<SeatState>(random.UniformInt(std::ssize(GetEnumNames(SeatState{}))));
      connection.action_state = static_cast<ActionState>(random.UniformInt(3));
    });
    ASSERT_EQ(seats.any_action_pending(),
              seats[0].is_action_pending() || seats[1].is_action_pending());
    ASSERT_EQ(seats.any_catching_up(),
              seats[0].state == SeatState::kCatchingUp || seats[1].state == SeatState::kCatchingUp);
  }
}

TEST(SeatTable, EndStreamSendsEndOnlyOnce) {
  SeatTable seats = MakeTwoSeats();
  FakeLink link;
  seats.Update(0, [&](SeatConnection& connection) { connection.link = &link; });
  seats.EndStream(0, v1::End::OUTCOME_FORFEITED, "too slow", 4);
  seats.EndStream(0, v1::End::OUTCOME_COMPLETE, "", 9);
  EXPECT_TRUE(link.closed);
  ASSERT_EQ(link.received.size(), 1);
  EXPECT_EQ(link.received[0].end().outcome(), v1::End::OUTCOME_FORFEITED);
  EXPECT_EQ(link.received[0].end().rounds_played(), 4);
}

}  // namespace
}  // namespace hannan
