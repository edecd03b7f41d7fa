# Rock, paper, scissors by hand against Hedge: `hannan run examples/play_hedge.yaml` prints your link.
# For a whole class: `hannan serve --class examples/play_hedge.yaml --out class`.
game: rock_paper_scissors
feedback: {reveal_actions: true, reveal_game: true}
players:
  - human: true
  - {learner: hedge, hosted: true}
rounds: 30
