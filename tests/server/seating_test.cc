#include "server/engine/games/seating.h"

#include "server/engine/spec/yaml.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using SeatPlayers = std::vector<std::vector<int>>;

SeatPlayers ListSeatPlayers(const Plan& plan) {
  SeatPlayers players;
  for (const Role& role : plan.game().roles()) players.push_back(role.players);
  return players;
}

std::string MakeSeatingSpec(const std::string& players) {
  return "{game: {cournot: {intercept: 9, slope: 1, costs: [1, 2, 3, 4, 5, 6, 7], capacities: [1, "
         "2, 1, 3, 2, 1, 1]}}, "
         "rounds: 5, players: " +
         players + "}";
}

TEST(Seating, GivesEachActionSetOfAnEntryOneSeat) {
  const PlanPtr plan = CreatePlanOrDie(MakeSeatingSpec("[{count: 5, group: true}, {count: 2}]"));
  EXPECT_EQ(ListSeatPlayers(*plan), (SeatPlayers{{0, 2}, {1, 4}, {3}, {5}, {6}}));
  EXPECT_EQ(plan->game().positions()[4].seat, 1);
  EXPECT_EQ(plan->game().positions()[4].member, 1);
  EXPECT_EQ(plan->game().GetFirstRow(3), 5);
}

TEST(Seating, TheResolvedSpecGivesTheSameSeats) {
  for (const char* players : {"[{count: 7, group: true}]", "[{count: 5, group: true}, {count: 2}]",
                              "[{}, {count: 4, group: true}, {count: 2, group: true}]",
                              "[{count: 4, group: true}, {count: 3}]"}) {
    const PlanPtr plan = CreatePlanOrDie(MakeSeatingSpec(players));
    EXPECT_EQ(ListSeatPlayers(*CreatePlanOrDie(WriteYaml(plan->spec()))), ListSeatPlayers(*plan))
        << players;
  }
}

TEST(Seating, OlderSpecsKeepASeatForEachPlayer) {
  const std::string fields =
      "game: {congestion: {costs: [[0, 1], [9]], groups: [{count: 51, routes: [[0], [1]]}]}}, "
      "rounds: 5}";
  EXPECT_EQ(CreatePlanOrDie("{" + fields)->seat_count(), 1);
  EXPECT_EQ(CreatePlanOrDie("{version: 3, " + fields)->seat_count(), 51);
}

}  // namespace
}  // namespace hannan
