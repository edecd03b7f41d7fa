# Axelrod's tournament, with mistakes and no known last round. Each file in agents/ is an entrant.
agents: agents
baselines:
  - learner: tit_for_tat
  - learner: grim_trigger
  - learner: win_stay_lose_shift
  - {name: always_defect, learner: {constant: {action: 1}}}
  - learner: uniform
games:
  - game:
      normal_form:
        title: Prisoner's dilemma
        actions: [[cooperate, defect], [cooperate, defect]]
        payoffs:
          - [[3, 0], [5, 1]]
          - [[3, 5], [0, 1]]
    feedback: {kind: bandit, reveal_actions: true, reveal_game: true}
    action_error: 0.05
    stop: {after: 50, chance: 0.02}   # 100 rounds on average
    rounds: 1000
    replicas: 8
