"""Contrite tit for tat: after a mistake of its own, it takes the punishment without answering."""

import hannan

COOPERATE, DEFECT = 0, 1


class Contrite(hannan.Agent):
    def start(self, seat: hannan.Seat) -> None:
        self.me, self.rival = seat.player, 1 - seat.player
        self.guilty = [False, False]

    def act(self, round: int) -> int:
        return DEFECT if self.guilty[self.rival] and not self.guilty[self.me] else COOPERATE

    def observe(self, feedback: hannan.Feedback) -> None:
        # To defect is wrong unless the other was guilty. The profile is what was really played.
        defected = [bool(action == DEFECT) for action in feedback.profile]
        self.guilty = [defected[i] and not self.guilty[1 - i] for i in (0, 1)]


if __name__ == "__main__":
    hannan.play(hannan.PerReplica(Contrite))
