# 300 hunters on a small-world graph play a stag hunt with each neighbour. Each agent plays a group
# of 100. Only the first group starts as stag hunters. The steps are small so that there is time to
# watch.
game:
  network:
    ring: {size: 300, degree: 4, rewire: 0.05, seed: 1}
    edge_game: stag_hunt
feedback: {kind: vector, noise: {gaussian: {sigma: 1}}}
players:
  - count: 100
    group: true
    learner: {hedge: {step: {scale: 0.0001, power: 0}, initial_scores: [2, 0]}}
  - count: 100
    group: true
    learner: {hedge: {step: {scale: 0.0001, power: 0}}}
  - count: 100
    group: true
    learner: {optimistic_hedge: {step: {scale: 0.0001, power: 0}}}
rounds: 50000
record_every: 250
replicas: 2
seed: 7
