# 1,000 players are paired at random in every round. The prize is 2 and a fight costs 6, so the
# share of hawks approaches 2/6.
game:
  population:
    size: 1000
    game:
      normal_form:
        title: Hawk-dove
        actions: [[hawk, dove], [hawk, dove]]
        pairs: [[[-2, -2], [2, 0]], [[0, 2], [1, 1]]]
players:
  - learner: {hedge: {step: {scale: 0.2}}}
rounds: 1000
replicas: 4
seed: 7
