# Rock, paper, scissors by hand. The server plays Hedge itself.
game: rock_paper_scissors
feedback: {reveal_actions: true, reveal_game: true}
players:
  - human: true
  - {learner: hedge, hosted: true}
rounds: 30
