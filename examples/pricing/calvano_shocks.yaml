# calvano.yaml with demand that is drawn afresh in each round, and that the firms do not see.
# The published profit gain is 0.695.
game:
  states:
    games:
      - pricing:
          qualities: [2, 2]
          costs: [1, 1]
          mu: 0.25
          outside: -0.25
          prices: &prices {lower: 1.427721, upper: 1.970186, count: 15}
      - pricing: {qualities: [2, 2], costs: [1, 1], mu: 0.25, outside: 0, prices: *prices}
      - pricing: {qualities: [2, 2], costs: [1, 1], mu: 0.25, outside: 0.25, prices: *prices}
    transitions: [[1/3, 1/3, 1/3], [1/3, 1/3, 1/3], [1/3, 1/3, 1/3]]
feedback: {kind: bandit, reveal_actions: true}
players:
  - count: 2
    learner:
      q_learning: {learning_rate: 0.15, discount: 0.95, decay: 4.0e-6, start: against_uniform}
stop: {stable_for: 100000}
rounds: 10000000
replicas: 128
seed: 7
