# Stag or hare? Each replica starts from its own random scores, and the report shows where each ends.
game: stag_hunt
players:
  - count: 2
    learner: {hedge: {step: {scale: 0.02}}}
    start: {uniform: {lower: -2, upper: 2}}
metrics: [equilibrium]
rounds: 2000
replicas: 1000
seed: 7
