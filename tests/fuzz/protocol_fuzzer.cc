// Drives a session with joins, messages, disconnects, time and offloaded work in any order. The
// session must not use a closed link, send a seat another seat's key, or send an incomplete
// context, and its journal must be resumable.
#include "server/service/session/session.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_executor.h"

namespace hannan {
namespace {

struct Peer {
  bool is_connected() const { return seat >= 0 && !link.closed; }
  FakeLink link;
  SeatListener* listener = nullptr;
  int seat = -1;
};

v1::AgentMessage ConsumeMessage(FuzzedDataProvider& input, const Plan& plan,
                                const Session& session) {
  v1::AgentMessage message;
  const int round = session.rounds_played() + input.PickValueInArray({1, 1, 1, 1, 0, 2});
  const int kind = input.ConsumeIntegralInRange(0, 7);
  if (kind == 0) {
    std::ignore = message.ParseFromString(input.ConsumeRandomLengthString(40));
  } else if (kind == 1) {
    message.mutable_payoffs()->set_round(round);
    const int parts = input.ConsumeIntegralInRange(1, 3);
    for (int i = 0; i < 2; ++i) {
      v1::Payoffs::Player& player = *message.mutable_payoffs()->add_players();
      if (parts != 2) player.add_payoff(i);
      if (parts != 1) player.add_next_context(ConsumeNumber(input));
    }
  } else {
    message.mutable_action()->set_round(round);
    for (Index r = 0; r < plan.replicas().count; ++r) {
      if (plan.game().role(0).actions.finite()) {
        message.mutable_action()->add_indices(kind % 4);
      } else {
        message.mutable_action()->add_points(ConsumeNumber(input));
      }
    }
  }
  return message;
}

void JoinSession(FuzzedDataProvider& input, Session& session, Peer& peer) {
  v1::Join join;
  if (input.ConsumeBool()) join.set_seat(input.ConsumeIntegralInRange(-1, 2));
  if (input.ConsumeBool()) join.set_observed(input.ConsumeIntegralInRange(-1, 9));
  join.set_token(input.PickValueInArray({"", "", "a", "b", "m", "x"}));
  join.set_reads_context(input.ConsumeIntegralInRange(0, 3) > 0);
  join.set_mechanism(join.token() == "m");
  if (const auto admission = session.Join(join, peer.link); admission.ok()) {
    peer.listener = admission->listener;
    peer.seat = admission->seat;
  }
}

void RunEvents(FuzzedDataProvider& input, const Plan& plan, Session& session,
               FakeExecutor& executor, std::deque<Peer>& peers) {
  while (input.remaining_bytes() > 0) {
    const int event = input.ConsumeIntegralInRange(0, 9);
    Peer& peer = peers[peers.size() - 1 -
                       input.ConsumeIntegralInRange<std::size_t>(
                           0, std::min<std::size_t>(peers.size() - 1, 3))];
    if (event == 0) JoinSession(input, session, peers.emplace_back());
    if (event == 1) executor.RunOne();
    if (event == 2) {
      executor.AdvanceClock(input.PickValueInArray({0.0, 1.5, 100.0}));
      session.Tick();
    }
    if (!peer.is_connected()) continue;
    if (event == 3) {
      peer.link.closed = true;
      peer.listener->OnDisconnect(peer.seat);
    }
    if (event == 4) peer.link.backlog_size = input.PickValueInArray({0, 1, 100});
    if (event == 4 && peer.link.backlog_size == 0) peer.listener->OnDrained(peer.seat);
    if (event > 4) peer.listener->OnMessage(peer.seat, ConsumeMessage(input, plan, session));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string mechanism =
      "game: {mechanism: {players: [{count: 2, actions: {finite: {count: 3}}}]}}";
  static const std::string delayed = ", feedback: {delay: {max: 2}}, deadlines: {on_fault: random}";
  static const std::string hosted = ", replicas: 2, players: [{}, {hosted: true}]";
  static const auto create_plan = [](const std::string& fields) {
    return CreatePlanOrDie("{rounds: 8, metrics: [standard], " + fields + "}");
  };
  static const PlanPtr plans[] = {
      create_plan("game: shapley"),
      create_plan("game: shapley, players: [{}, {hosted: true}]"),
      create_plan(
          "game: shapley, deadlines: {on_fault: repeat, forfeit_after: 3, join_seconds: 1}"),
      create_plan("game: shapley, deadlines: {on_fault: random}, journal: false"),
      create_plan(kPrivateValuesGame + delayed),
      create_plan(kBudgetsGame + delayed),
      create_plan(kObservedStatesGame + delayed),
      create_plan(kPrivateValuesGame + hosted),
      create_plan(kBudgetsGame + hosted),
      create_plan(kObservedStatesGame + hosted),
      create_plan("game: {mechanism: {players: [{count: 2, actions: {finite: {count: 3}}, context: "
                  "{names: [v], levels: [0, 1]}}]}}"),
      create_plan(mechanism),
      create_plan(mechanism +
                  ", deadlines: {on_fault: random, forfeit_after: 1, join_seconds: 1}")};
  const TemporaryDirectory directory;
  FuzzedDataProvider input(data, size);
  const PlanPtr plan = input.PickValueInArray(plans);
  FakeExecutor executor;
  if (input.ConsumeBool()) executor.EnableClockDrift();
  std::deque<Peer> peers(1);
  const auto session = std::make_shared<Session>(
      StoredMatch::Open(plan, directory.path, absl::OkStatus).value(),
      Session::Options{.tokens = {"a", "b", "m"}, .open_seats = input.ConsumeBool()}, executor);
  RunEvents(input, *plan, *session, executor, peers);
  session->Stop(absl::CancelledError("stop"));
  executor.RunAll();
  Require(session->ended());
  for (const Peer& peer : peers) {
    Require(!peer.is_connected());
    for (const v1::ServerMessage& message : peer.link.received) {
      Require(!message.has_seat() || message.seat().key() == plan->seat_key(peer.seat));
      if (!message.has_context()) continue;
      Require(message.context().values_size() ==
              plan->game().role(peer.seat).context.size() * plan->replicas().count);
    }
  }
  if (plan->journalled() && !session->outcome().ok()) {
    Require(
        StoredMatch::Open(plan, directory.path, absl::OkStatus).value()->match().rounds_played() ==
        session->rounds_played());
  }
  return 0;
}

}  // namespace hannan
