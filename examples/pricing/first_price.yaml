# Two bidders learn to bid at the first price. Each is told its value, and theory says: bid half.
game:
  auction:
    price: first
    private_values:
      - {count: 2, uniform: {lower: 0, upper: 1, levels: 20}}
    bids: {lower: 0, upper: 1, count: 41}
rounds: 200000
replicas: 16
seed: 7
