# Asker, Fershtman and Pakes's duopoly: the cost is 2, and the cheaper firm sells one unit. That is a
# first-price auction in which a firm bids a discount, and its price is 10 less its bid.
# Q-learners who update only the price that they played end at a median price of about 8.3. With
# --set feedback.kind=vector they update every price, and end at 2.13.
game:
  auction: {price: first, values: [8, 8], bids: {lower: 0, upper: 9.99, count: 100}}
feedback: {kind: bandit}
players:
  - count: 2
    learner:
      q_learning: {learning_rate: 0.1, discount: 0, exploration: {scale: 0}}
    start: {uniform: {lower: 10, upper: 20}}
stop: {stable_for: 1000}
rounds: 100000
replicas: 1000
seed: 7
