"""Generous tit for tat: it forgives as often as the payoff table allows."""

import random

import hannan

COOPERATE, DEFECT = 0, 1


class Generous(hannan.Agent):
    def start(self, seat: hannan.Seat) -> None:
        if seat.game is None:
            raise hannan.Unsupported("this agent needs `reveal_game`")
        (reward, sucker), (temptation, punishment) = seat.game.payoffs[0]
        self.forgiveness = min(
            1 - (temptation - reward) / (reward - sucker),
            (reward - punishment) / (temptation - punishment),
        )
        self.random = random.Random(seat.key)
        self.rival, self.wronged = 1 - seat.player, False

    def act(self, round: int) -> int:
        return DEFECT if self.wronged and self.random.random() >= self.forgiveness else COOPERATE

    def observe(self, feedback: hannan.Feedback) -> None:
        self.wronged = bool(feedback.profile[self.rival] == DEFECT)


if __name__ == "__main__":
    hannan.play(hannan.PerReplica(Generous))
