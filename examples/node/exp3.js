import seedrandom from "seedrandom";

/**
 * Exponential weights in every replica, tuned for the payoffs of a revealed game, or else for
 * [0, 1]. With bandit feedback it estimates the losses (Exp3); with vector feedback it is told them
 * (Hedge). Each level of a context has losses of its own.
 */
export class Exp3 {
  constructor(seat) {
    const { count } = seat.actions.finite;
    const levels = seat.context ? seat.context.levels.length / seat.context.names.length : 1;
    const visits = seat.rounds / levels;
    const payoffs = seat.game?.players[seat.player].payoffs ?? [0, 1];
    const best = payoffs.reduce((a, b) => Math.max(a, b));
    const range = best - payoffs.reduce((a, b) => Math.min(a, b)) || 1;
    this.loss = (payoff) => (best - payoff) / range;
    this.bandit = seat.feedback === "FEEDBACK_KIND_BANDIT";
    this.step = Math.sqrt(((this.bandit ? 2 / count : 8) * Math.log(count)) / visits);
    this.random = seedrandom(seat.key);
    this.losses = Array.from({ length: seat.replicas }, () =>
      Array.from({ length: levels }, () => new Float64Array(count)),
    );
    // Each round's draws, for as long as its feedback may come.
    this.draws = new Array((seat.maxDelay ?? 0) + 1);
  }

  /** One action for each replica. `levels` has each replica's, if there is a context. */
  act(round, levels) {
    const draws = this.losses.map((byLevel, r) => {
      const losses = byLevel[levels?.[r] ?? 0];
      const least = losses.reduce((a, b) => Math.min(a, b));
      const weights = losses.map((loss) => Math.exp(this.step * (least - loss)));
      const total = weights.reduce((a, b) => a + b);
      const threshold = this.random() * total;
      let sum = 0;
      const index = weights.findIndex((weight) => (sum += weight) > threshold);
      return { losses, index, probability: weights[index] / total, played: true };
    });
    this.draws[round % this.draws.length] = draws;
    return draws.map((draw) => draw.index);
  }

  /** Value k of replica r is at k * replicas + r. `entered` is the Action played, if in doubt. */
  observe({ round, values, sourceRounds }, entered) {
    const latest = this.draws[round % this.draws.length];
    if (entered?.indices.some((index, r) => index !== latest[r].index)) {
      for (const draw of latest) draw.played = false;
    }
    const replicas = this.losses.length;
    for (let r = 0; r < replicas; r++) {
      const source = sourceRounds[r] ?? round;
      if (source === 0) continue; // Nothing came.
      const { losses, index, probability, played } = this.draws[source % this.draws.length][r];
      if (!this.bandit) {
        for (let k = 0; k < losses.length; k++) losses[k] += this.loss(values[k * replicas + r]);
      } else if (played) {
        losses[index] += this.loss(values[r]) / probability;
      }
    }
  }
}
