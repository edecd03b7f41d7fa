# A hard case for a continuous bandit learner: a linear payoff under heavy noise.
game:
  normal_form: {payoffs: [[[1], [0.7], [0.5]], [[0], [0], [0]]]}
  mixed: true
feedback: {kind: bandit, noise: {gaussian: {sigma: 1}}}
rounds: 100000
replicas: 64
seed: 7
