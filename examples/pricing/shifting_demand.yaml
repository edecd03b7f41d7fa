# Demand switches between high and low, and the firms are not told.
game:
  states:
    games:
      - cournot: {intercept: 10, slope: 1, costs: [1, 2], capacities: [5, 5]}
      - cournot: {intercept: 6, slope: 1, costs: [1, 2], capacities: [5, 5]}
    switch_every: 5000
    observed: false
rounds: 20000
replicas: 64
record_every: 100
seed: 7
