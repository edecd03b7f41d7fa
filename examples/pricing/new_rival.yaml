# Does collusion survive a change of rival? Each firm that calvano.yaml trained meets the rival from
# the next replica, and neither learns any more. Without `frozen`, they learn on. From the repository:
#   hannan simulate examples/pricing/calvano.yaml --out results/calvano
#   hannan simulate examples/pricing/new_rival.yaml
game:
  pricing: {qualities: [2, 2], costs: [1, 1], mu: 0.25, prices: {count: 15}}
feedback: {kind: bandit, reveal_actions: true}
players:
  - learner: &firm {q_learning: {learning_rate: 0.15, discount: 0.95, decay: 4.0e-6}}
    start: {from: ../../results/calvano}
    frozen: true
  - learner: *firm
    start: {from: ../../results/calvano, shift: 1}
    frozen: true
metrics: [deviation]
rounds: 10000
replicas: 128
seed: 7
