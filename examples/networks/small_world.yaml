# 300 hunters on a small-world graph play a stag hunt with each neighbour. The first 100 start as
# stag hunters, and the other 200 start undecided.
game:
  network:
    ring: {size: 300, degree: 4, rewire: 0.05, seed: 1}
    edge_game: stag_hunt
feedback: {kind: vector, noise: {gaussian: {sigma: 1}}}
players:
  - count: 100
    learner: {hedge: {step: {scale: 0.1}, initial_scores: [3, 0]}}
  - count: 200
    learner: {hedge: {step: {scale: 0.1}}}
rounds: 2000
replicas: 8
seed: 7
