# Calvano, Calzolari, Denicolo and Pastorello's duopoly. Q-learners who see the last prices learn to
# keep them high: the published profit gain is 0.849. For no-regret pricers in the same market, add
#   --set 'players=[{count: 2}]' --set rounds=200000 --set stop=null --set 'metrics=[]'
# For a third firm, add
#   --set 'game.pricing.qualities=[2,2,2]' --set 'game.pricing.costs=[1,1,1]' --set 'players[0].count=3'
game:
  pricing:
    qualities: [2, 2]
    costs: [1, 1]
    mu: 0.25
    prices: {count: 15}
    window: 10000
feedback: {kind: bandit, reveal_actions: true}
players:
  - count: 2
    learner:
      q_learning:
        learning_rate: 0.15
        discount: 0.95
        decay: 4.0e-6
        start: against_uniform
stop: {stable_for: 100000}
metrics: [deviation]
rounds: 10000000
replicas: 128
seed: 7
