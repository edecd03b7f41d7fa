# Two bidders learn to bid at the first price. Each is told its value, and theory says: bid half.
game:
  auction:
    price: first
    private_values:
      - {count: 2, uniform: {lower: 0, upper: 1, levels: 20}}
    bids: {lower: 0, upper: 1, count: 41}
players:
  - {} # examples/python/bidder.py takes this seat.
  # The step is small and grows, so that this bid function takes the whole match to form.
  - learner: {hedge: {step: {scale: 0.0000003, power: -1}}}
rounds: 100000
record_every: 1000
replicas: 16
seed: 7
