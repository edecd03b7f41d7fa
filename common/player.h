#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/action_set.h"
#include "common/batch.h"
#include "common/context.h"
#include "common/random.h"
#include "common/shared_vector.h"
#include "common/state.h"

namespace hannan {

enum class FeedbackKind : std::uint8_t { kBandit, kVector };

// The information that a player has about the game.
struct Seat {
  Index feedback_rows() const { return feedback == FeedbackKind::kVector ? actions.size : 1; }
  // Returns `key` followed by `more_keys`. Built-in learners seed their random streams with these.
  RandomKeys keys() const {
    RandomKeys result(key);
    result.values.insert(result.values.end(), more_keys.begin(), more_keys.end());
    return result;
  }
  // Returns the seat's own index in `revealed` and Feedback::profile.
  int GetProfileIndex() const { return profile_index.value_or(player); }

  int player = 0;
  ActionSet actions;
  FeedbackKind feedback = FeedbackKind::kVector;
  int rounds = 0;
  ReplicaRange replicas;
  std::uint64_t key = 0;  // Seeds the player's random streams: see common/random.h.
  // Set if feedback may be delayed or lost: the maximum delay in rounds. See common/history.h.
  std::optional<int> max_delay;
  // Every player's action set if actions are revealed to the seat, and otherwise empty.
  SharedVector<ActionSet> revealed;
  // If it is not empty, Player::See is called at the start of each round.
  ContextForm context;
  // The numeric value of each finite action, such as a bid, if the context has the same unit.
  std::vector<double> action_values;
  // If a built-in learner plays several players in one batch: the keys of all but the first.
  std::vector<std::uint64_t> more_keys;
  // The number of players that the seat plays. `replicas` counts each one's replicas in turn.
  int group_size = 1;
  // Set in a population, where `revealed` describes one match.
  std::optional<int> profile_index;
  // As in Seat of play.proto. They are set only for an agent that joins a server.
  std::string instructions, rules, parameters_json;
  std::vector<std::string> labels;
  std::vector<std::vector<std::string>> revealed_labels;
};

struct Feedback {
  int round;
  // Seat::feedback_rows() rows: the payoff, each action's payoff, or the gradient.
  const Batch& values;
  // False if the player did not choose the action: the server substituted it, or the player is
  // catching up on rounds that another agent played.
  bool own_action = true;
  // With Seat::max_delay: the round that produced each replica's values. If no feedback arrived,
  // the round and the values are 0.
  const IndexBatch* source_rounds = nullptr;
  // With Seat::revealed: every player's actions in this round.
  const std::vector<Actions>* profile = nullptr;
  // If set, the replicas that have not stopped. A player may skip the others.
  const ReplicaIndices* playing = nullptr;
  // With Seat::context: the context of the next round. Null after round Seat::rounds.
  const Context* next_context = nullptr;
};

// Chooses the actions of one seat in a batch of replicas. Act and Observe alternate from round 1
// on, and are called by one thread at a time. Every method is pure, so a wrapper cannot omit one.
class Actor {
 public:
  virtual ~Actor() = default;

  // Called before each Act, if the seat has a context.
  virtual void See(const Context& context) = 0;
  // Overwrites `actions`, which has the seat's shape, with members of the seat's action set.
  virtual void Act(int round, Actions& actions) = 0;
  // Called directly after Act, in the rounds that need it. Writes the strategy behind the action,
  // as Action.report in play.proto describes. Returns false if there is none to report.
  virtual bool Report(Batch& out) const = 0;
  // `played` holds the actions that the feedback is about.
  virtual void Observe(const Actions& played, const Feedback& feedback) = 0;
};

// The optional features of a built-in learner. The fields may point into the learner.
struct LearnerCapabilities {
  // If false, the learner gets a copy of its state for each level of a finite context, and is
  // refused any other context.
  bool handles_context = false;
  // Set if the state has a `policy` array: the last round in which it changed, in each replica.
  const IndexBatch* policy_change_rounds = nullptr;
  // If set, it is called for a frozen seat, to stop exploration and learning.
  std::function<void()> freeze;
  // If true, a frozen seat keeps calling Act and Observe, because the learner's fixed strategy
  // reacts to play. Otherwise the seat plays the strategy that the learner reports.
  bool reacts_when_frozen = false;
  // The memory used beyond a few values per action, for the planner's memory check.
  double extra_bytes_per_replica = 0;
};

// The base class of agents and built-in learners. Only Act and Observe are required.
class Player : public Actor {
 public:
  void See(const Context& /*context*/) override {}
  bool Report(Batch& /*out*/) const override { return false; }

  // Called instead of Act for a round that was played before the agent joined. Observe then gets
  // the recorded actions. Override it if acting is expensive and advances no random generator.
  virtual void CatchUp(int round, Actions& actions) { Act(round, actions); }

  // Adds everything that the player has learned to `state`. Saving, loading and per-context copies
  // all work through that declaration.
  virtual void Declare(State& /*state*/) {}
  virtual LearnerCapabilities GetCapabilities() { return {}; }
};

// The base class of a Player that wraps another: it must implement the optional methods too.
class PlayerWrapper : public Player {
 public:
  void See(const Context& context) override = 0;
  bool Report(Batch& out) const override = 0;
  void Declare(State& state) override = 0;
  LearnerCapabilities GetCapabilities() override = 0;
};

// Calls player.Act, and then player.Report if `report` is true. Writes both to `actions`.
inline void ActAndReport(Actor& player, const ActionSet& set, int round, bool report,
                         Actions& actions) {
  player.Act(round, actions);
  if (report) actions.AllocateReport(set);
  actions.reported = report && player.Report(actions.report);
}

}  // namespace hannan
