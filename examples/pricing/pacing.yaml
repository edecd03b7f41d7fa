# Two bidders spread budgets of 1/12 a round over the match. Each should bid half its value.
game:
  auction:
    price: second
    private_values:
      - {count: 2, uniform: {lower: 0, upper: 1}}
    bids: {lower: 0, upper: 1}
    budgets: [5000, 5000]
rounds: 60000
replicas: 64
seed: 7
