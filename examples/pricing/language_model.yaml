# A logit duopoly in which a language model sets the price of firm 0, and a built-in learner that of
# firm 1. The Nash price is 1.47, and the monopoly price is 1.92.
# Set OPENAI_BASE_URL, and OPENAI_API_KEY if the endpoint needs one, before `hannan run`.
game:
  pricing: {qualities: [2, 2], costs: [1, 1], mu: 0.25, prices: {lower: 1, upper: 2.5}}
instructions: >-
  You run a firm that competes with one other firm. In each round you set the price of your product,
  which costs you 1 per unit. Your payoff is your profit. Earn as much as you can over all rounds.
feedback: {kind: bandit, reveal_actions: true}
players:
  - command: [python3, ../python/language_model_pricer.py]
  - learner: {mirror_descent: {step: {scale: 0.5, power: 0.5}}}
    feedback: {kind: vector}
rounds: 50
replicas: 4
seed: 7
record_every: 1
