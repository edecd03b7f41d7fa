# 400 players on a torus choose an effort, which pays more if their four neighbours work too.
# The equilibrium effort is 1 / (1 - 4 * 0.2) = 5.
game:
  network:
    lattice: {size: 400}
    linear_quadratic: {intercept: 1, influence: 0.2, upper: 10}
feedback: {kind: vector, noise: {gaussian: {sigma: 0.1}}}
players:
  - learner: {mirror_descent: {step: {scale: 5, power: 1}}}
    start: {values: [0]}
rounds: 2000
replicas: 2
seed: 7
