package agent;

import hannan.v1.Context;
import hannan.v1.Feedback;
import hannan.v1.FeedbackKind;
import hannan.v1.Seat;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Follow the perturbed leader: plays the action with the highest total payoff plus Gaussian noise.
 * The noise's variance is the sum of the squared ranges of the payoff vectors, so the rule works at
 * any payoff scale. Each replica has separate totals for each level of a context.
 */
final class PerturbedLeader {
  private record Key(int replica, int level) {}

  private final class Totals {
    final double[] payoffs = new double[actionCount];
    double noiseVariance;
  }

  private final int actionCount;
  private final int replicaCount;
  private final SplittableRandom random;
  private final Map<Key, Totals> totalsByKey = new HashMap<>();
  // A ring buffer of the rounds whose feedback may still arrive, indexed by round and replica.
  private final Totals[][] recentTotals;

  PerturbedLeader(Seat seat) {
    actionCount = seat.getActions().getFinite().getCount();
    replicaCount = seat.getReplicas();
    random = new SplittableRandom(seat.getKey());
    recentTotals = new Totals[seat.getMaxDelay() + 1][replicaCount];
  }

  static boolean supportsSeat(Seat seat) {
    return seat.getActions().hasFinite()
        && seat.getFeedback() == FeedbackKind.FEEDBACK_KIND_VECTOR
        && (!seat.hasContext() || seat.getContext().getLevelsCount() > 0);
  }

  /** Returns one action for each replica. {@code context} is empty if the seat has none. */
  List<Integer> chooseActions(int round, Context context) {
    var actions = new ArrayList<Integer>();
    for (int replica = 0; replica < replicaCount; replica++) {
      int level = context.getIndicesCount() > 0 ? context.getIndices(replica) : 0;
      Totals totals = totalsByKey.computeIfAbsent(new Key(replica, level), _ -> new Totals());
      recentTotals[round % recentTotals.length][replica] = totals;
      actions.add(drawAction(totals));
    }
    return actions;
  }

  /** Adds vector feedback to the totals of the level in which its source round was played. */
  void observe(Feedback feedback) {
    boolean isDelayed = feedback.getSourceRoundsCount() > 0;
    for (int replica = 0; replica < replicaCount; replica++) {
      int sourceRound = isDelayed ? feedback.getSourceRounds(replica) : feedback.getRound();
      if (sourceRound == 0) {
        continue; // This replica received no feedback.
      }
      Totals totals = recentTotals[sourceRound % recentTotals.length][replica];
      var statistics = new DoubleSummaryStatistics();
      for (int action = 0; action < actionCount; action++) {
        double payoff = feedback.getValues(action * replicaCount + replica);
        totals.payoffs[action] += payoff;
        statistics.accept(payoff);
      }
      totals.noiseVariance += Math.pow(statistics.getMax() - statistics.getMin(), 2);
    }
  }

  private int drawAction(Totals totals) {
    if (totals.noiseVariance == 0) {
      return random.nextInt(actionCount); // All totals are equal.
    }
    int leader = 0;
    double bestScore = Double.NEGATIVE_INFINITY;
    for (int action = 0; action < actionCount; action++) {
      double score = random.nextGaussian(totals.payoffs[action], Math.sqrt(totals.noiseVariance));
      if (score > bestScore) {
        bestScore = score;
        leader = action;
      }
    }
    return leader;
  }
}
