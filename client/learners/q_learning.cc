// Tabular Q-learning as in Calvano, Calzolari, Denicolo and Pastorello, "Artificial intelligence,
// algorithmic pricing, and collusion". The state s is the last profile of actions, or nothing if
// actions are not revealed, together with the level of any context. With probability exploration(t)
// * exp(-decay * t) play uniformly, and otherwise the first a of highest Q(s, a). On receiving u
// and reaching s', set
//   Q(s, a) += learning_rate * (u + discount * max Q(s', .) - Q(s, a)).
// With a payoff vector, do so for every a, with the u and s' that it would have brought, as in
// Asker, Fershtman and Pakes, "The impact of artificial intelligence design on pricing".
#include <ranges>

#include "client/learners/last_profile.h"
#include "client/learners/q_table.h"
#include "common/random.h"
#include "common/text.h"

namespace hannan {
namespace {

// Samples one of `action_count` actions uniformly with probability `epsilon`, and otherwise takes
// the greedy action. One uniform variate u per replica suffices: conditional on u < epsilon, u /
// epsilon is uniform.
void SampleEpsilonGreedy(const IndexBatch& greedy, Index action_count, double epsilon,
                         const double* u, IndexBatch& out) {
  const double scale = static_cast<double>(action_count) / Max(epsilon, 1e-100);
  ForEach(out.size(),
          [&, u, scale, epsilon, max_action = static_cast<double>(action_count - 1)](Index r) {
            const auto random_action = static_cast<std::int32_t>(Min(u[r] * scale, max_action));
            const std::int32_t greedy_action = greedy[r];
            out[r] = u[r] < epsilon ? random_action : greedy_action;
          });
}

class QLearning final : public Player {
 public:
  struct Settings {
    double learning_rate, discount;
    Schedule exploration;
    Index state_count;
    Index action_stride;  // The change in the state's index per unit of this player's action.
  };

  QLearning(const Seat& seat, Settings settings, const std::vector<double>& initial_values)
      : settings_(std::move(settings)),
        has_vector_feedback_(seat.feedback == FeedbackKind::kVector),
        has_context_levels_(seat.context.count() > 0),
        action_count_(seat.actions.size),
        all_replicas_(MakeIndexRange(seat.replicas.count)),
        draws_(seat.keys(), Purpose::kAction, 1, seat.replicas),
        arrivals_(seat),
        profile_(seat, settings_.state_count),
        q_(seat, settings_.state_count * std::max<Index>(seat.context.count(), 1), initial_values) {
  }

  void See(const Context& context) override {
    profile_.SetContextLevels(context.indices);
    q_.SetStates(profile_.states());
  }

  void Act(int round, Actions& actions) override {
    const double epsilon = Min(settings_.exploration(round), 1);
    SampleEpsilonGreedy(q_.greedy(), action_count_, epsilon, draws_.At(round), actions.indices);
  }

  void Observe(const Actions& played, const Feedback& feedback) override {
    const QTable::Transition transition = profile_.Advance(played, feedback);
    if (has_context_levels_ && feedback.next_context == nullptr) return;  // s' is unknown.
    const ReplicaIndices& replicas =
        feedback.playing != nullptr ? *feedback.playing : all_replicas_;
    const auto update = [arrived = arrivals_.Update(feedback).data(),
                         rate = settings_.learning_rate, discount = settings_.discount](
                            double q, double u, double next_value, Index r) {
      return q + arrived[r] * rate * (u + discount * next_value - q);
    };
    if (has_vector_feedback_) {
      q_.UpdateAllActions(feedback.round, replicas, transition, [&](std::span<double> q, Index r) {
        // The state holds the executed action, which an action error can make differ from
        // transition.action.
        const Index stride = settings_.action_stride;
        const Index executed = stride == 0 ? 0 : transition.to[r] / stride % action_count_;
        for (Index a = 0; a < action_count_; ++a) {
          const Index to = transition.to[r] + (a - executed) * stride;
          q[a] = update(q[a], feedback.values(a, r), q_.GetMaxValue(to, r), r);
        }
      });
    } else {
      q_.UpdatePlayedAction(
          feedback.round, replicas, transition,
          [update, u = feedback.values.data()](double q, double next_value, Index r) {
            return update(q, u[r], next_value, r);
          });
    }
    if (transition.to != profile_.states()) {  // The feedback was delayed.
      q_.SetStates(profile_.states());
    }
  }

  void Declare(State& state) override {
    state.OnSave([this](const ReplicaIndices& replicas, SavedState& saved) {
      saved = q_.Save(replicas);
      saved.push_back({"discount", {1}, std::vector(replicas.size(), settings_.discount)});
      StateArray& last = saved.emplace_back(StateArray{"last", {1}});
      for (const Index r : replicas) last.cells.push_back(profile_.profile(r));
    });
    state.OnLoad([this](const SavedState& loaded) {
      if (const StateArray* q = FindArray(loaded, "q")) q_.Load(*q);
      if (const StateArray* last = FindArray(loaded, "last")) {
        for (Index r = 0; r < last->replicas(); ++r) profile_.SetProfile(r, last->cells[r]);
      }
      q_.SetStates(profile_.states());
    });
  }

  LearnerCapabilities GetCapabilities() override {
    const auto freeze = [this] {
      settings_.learning_rate = 0;
      settings_.exploration = {0, 0};
    };
    return {.handles_context = has_context_levels_,
            .policy_change_rounds = &q_.policy_change_rounds(),
            .freeze = freeze,
            .reacts_when_frozen = true,
            .extra_bytes_per_replica = q_.GetBytesPerReplica()};
  }

 private:
  Settings settings_;
  bool has_vector_feedback_;
  bool has_context_levels_;
  Index action_count_;
  ReplicaIndices all_replicas_;
  UniformStream draws_;
  ArrivalMask arrivals_;

  // State.
  LastProfile profile_;
  QTable q_;
};

}  // namespace

absl::Status ResolveInitialValues(v1::QLearning& parameters,
                                  const LearnerFactory::Defaults& defaults) {
  if (parameters.start() == v1::QLearning::START_UNSPECIFIED) return absl::OkStatus();
  if (!parameters.initial_values().empty()) {
    return PrependField("start", Invalid("cannot be combined with `initial_values`"));
  }
  const double discount = parameters.has_discount() ? parameters.discount() : kDefaultDiscount;
  if (discount >= 1) {
    return PrependField("start", Invalid("needs a `discount` below 1, not ", discount));
  }
  const auto payoffs = defaults.summarize_payoffs();
  if (!payoffs.ok()) {
    return PrependField("start", Invalid(payoffs.status().message(), "; give `initial_values`"));
  }
  const bool optimistic = parameters.start() == v1::QLearning::START_OPTIMISTIC;
  for (const double mean : payoffs->means) {
    parameters.add_initial_values((optimistic ? payoffs->max : mean) / (1 - discount));
  }
  parameters.clear_start();
  return absl::OkStatus();
}

template <>
PlayerOr Make(const v1::QLearning& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, std::nullopt));
  if (parameters.start() != v1::QLearning::START_UNSPECIFIED) {
    return PrependField(
        "start", Invalid("needs the game's payoffs, so set this learner in the spec, or give "
                         "`initial_values`"));
  }
  const bool has_schedule = parameters.has_exploration();
  const bool never_explores =
      parameters.exploration().has_scale() && parameters.exploration().scale() == 0;
  HANNAN_ASSIGN_OR_RETURN(const Schedule exploration,
                          ReadSchedule("exploration", has_schedule && !never_explores,
                                       parameters.exploration(), {never_explores ? 0.0 : 1.0, 0}));
  const double default_decay = has_schedule ? 0 : 10.0 / seat.rounds;
  const double decay = parameters.has_decay() ? parameters.decay() : default_decay;
  QLearning::Settings settings{
      .learning_rate = parameters.has_learning_rate() ? parameters.learning_rate() : 0.15,
      .discount = parameters.has_discount() ? parameters.discount() : kDefaultDiscount,
      .exploration = {exploration.scale(), exploration.power(), decay},
      .state_count = 1,
      .action_stride = seat.revealed.empty() ? 0 : 1};
  HANNAN_RETURN_IF_ERROR(CheckRange("learning_rate", settings.learning_rate, 0, 1));
  HANNAN_RETURN_IF_ERROR(CheckRange("discount", settings.discount, 0, 1));
  HANNAN_RETURN_IF_ERROR(CheckRange("decay", decay, 0, 1000));
  constexpr Index kMaxValueCount = 10'000'000;
  for (const ActionSet& set : seat.revealed) {
    settings.state_count *= set.size;
    if (set.finite() && settings.state_count * seat.actions.size <=
                            kMaxValueCount / std::max<Index>(seat.context.count(), 1)) {
      continue;
    }
    return absl::UnimplementedError(
        absl::StrCat("needs finite actions for every rival and a Q-table of at most ",
                     FormatCount(kMaxValueCount, "value"), ", or no `reveal_actions`"));
  }
  for (const int i : GetProfileOrder(seat) | std::views::reverse) {
    if (i == seat.GetProfileIndex()) break;
    settings.action_stride *= seat.revealed[i].size;
  }
  std::vector<double> initial_values(parameters.initial_values().begin(),
                                     parameters.initial_values().end());
  if (initial_values.empty()) initial_values.resize(seat.actions.size);
  HANNAN_RETURN_IF_ERROR(
      CheckLength("initial_values", std::ssize(initial_values), seat.actions.size, "action"));
  return std::make_unique<QLearning>(seat, std::move(settings), initial_values);
}

}  // namespace hannan
