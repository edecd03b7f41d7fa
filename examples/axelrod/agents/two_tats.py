"""Tit for two tats: one defection may be a mistake, so it answers only two in a row."""

import hannan

COOPERATE, DEFECT = 0, 1


class TwoTats(hannan.Agent):
    def start(self, seat: hannan.Seat) -> None:
        self.rival = 1 - seat.player
        self.defections = 0

    def act(self, round: int) -> int:
        return DEFECT if self.defections >= 2 else COOPERATE

    def observe(self, feedback: hannan.Feedback) -> None:
        self.defections = self.defections + 1 if feedback.profile[self.rival] == DEFECT else 0


if __name__ == "__main__":
    hannan.play(hannan.PerReplica(TwoTats))
