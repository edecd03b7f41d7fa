// A match's speed and state, steadied. The server's are those of the last second, so they flicker
// when a round takes about that long.

const PACE_WINDOW_MS = 30_000;
const PACE_FEWEST_ROUNDS = 5;
const PACE_TOLERANCE = 0.25;
// A match is held up after this long without a round, or after three of its usual rounds if that is longer.
const HELD_UP_MS = 3000;

class Pace {
  constructor() {
    // When each new count of rounds was first seen.
    Object.assign(this, { marks: [], speed: 0 });
  }

  /** The status as it should be shown. */
  steady(status, now = performance.now()) {
    const { rounds_played: played, rounds_per_second: lately, seats } = status;
    if (status.ended) return status;
    if (played < this.played) this.marks = [];
    if (played > this.played || (this.played === undefined && lately > 0)) this.mark(now, played, lately);
    this.played = played;
    const patience = Math.max(HELD_UP_MS, this.roundMs ? 3 * this.roundMs : 0);
    const moving = now - this.marks.at(-1)?.at < patience && !seats.some((seat) => seat.awaited && seat.state === "vacant");
    const steadied = moving && { state: "playing", seats: seats.map((seat) => ({ ...seat, awaited: false })) };
    return { ...status, rounds_per_second: this.speed, ...steadied };
  }

  mark(at, played, lately) {
    this.marks = [...this.marks.filter((mark, i, all) => at - mark.at < PACE_WINDOW_MS || i >= all.length - PACE_FEWEST_ROUNDS), { at, played }];
    const [rounds, ms] = [played - this.marks[0].played, at - this.marks[0].at];
    this.roundMs = rounds > 0 && ms / rounds;
    const speed = lately >= 4 * PACE_FEWEST_ROUNDS ? lately : rounds >= PACE_FEWEST_ROUNDS ? 1000 / this.roundMs : this.speed;
    if (Math.abs(speed - this.speed) > PACE_TOLERANCE * speed) this.speed = speed;
  }
}
