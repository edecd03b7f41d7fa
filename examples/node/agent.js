// A Hannan agent made from play.proto alone. This file speaks the protocol; exp3.js learns.
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";
import { Exp3 } from "./exp3.js";

const definition = loader.loadSync("hannan/v1/play.proto", {
  includeDirs: [`${import.meta.dirname}/../../proto`],
  longs: String, // Seat.key does not fit in a Number.
  enums: String,
  defaults: true,
  oneofs: true,
});
const { Referee } = grpc.loadPackageDefinition(definition).hannan.v1;
const UNSUPPORTED = "needs finite actions, and levels in any context";

/** Takes a seat. Returns whether a tournament has another match, and any failure of this one. */
async function play(stream) {
  let seat, learner;
  const { HANNAN_MATCH: match, HANNAN_TOKEN: token } = process.env;
  // With `observed`, a restarted agent is taken through the rounds so far.
  stream.write({ join: { name: "node-exp3", match, token, observed: 0, readsContext: true } });

  for await (const message of stream) {
    const levels = message.context?.indices;
    const act = (round) => stream.write({ action: { round, indices: learner.act(round, levels) } });
    // Any other kind is skipped.
    if (message.kind === "seat") {
      seat = message.seat;
      if (seat.actions.kind === "finite" && (!seat.context || seat.context.levels.length > 0)) {
        learner = new Exp3(seat);
        if (!seat.catchingUp) act(seat.nextRound);
      } else {
        stream.write({ leave: { reason: UNSUPPORTED, unsupported: true } });
      }
    } else if (message.kind === "feedback" && learner) {
      const { feedback } = message;
      // A slip is part of the game, so the action that was meant gets the credit.
      learner.observe(feedback, feedback.slipped ? null : feedback.substitute);
      if (!feedback.last) act(feedback.round + 1);
    } else if (message.kind === "recap" && learner) {
      const { action, feedback } = message.recap;
      learner.act(feedback.round, levels); // Acting again, unsent, repeats the round's draws.
      learner.observe(feedback, action);
    } else if (message.kind === "resume" && learner) {
      act(message.resume.round);
    } else if (message.kind === "end") {
      const { more, outcome, reason } = message.end;
      stream.end();
      if (seat && !learner) return { more, failure: UNSUPPORTED };
      if (outcome === "OUTCOME_COMPLETE") return { more };
      return { more, failure: `the match ended early: ${reason}` };
    }
  }
  throw new Error("the stream ended without End");
}

const address = process.env.HANNAN_SERVER || "127.0.0.1:50051";
const referee = new Referee(address, grpc.credentials.createInsecure(), {
  "grpc.max_receive_message_length": 64 << 20,
  "grpc.enable_http_proxy": 0,
});
try {
  for (;;) {
    const { more, failure } = await play(referee.play());
    if (failure && !more) throw new Error(failure);
    if (failure) console.error(failure);
    if (!more) break;
  }
} catch (error) {
  console.error(`playing on ${address}: ${error.message}`);
  process.exitCode = 1;
} finally {
  referee.close();
}
