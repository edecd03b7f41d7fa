package main

import (
	"math/rand"
	"slices"

	pb "agent/hannan/v1"
)

// regretMatching plays each action in proportion to its positive regret, in every replica. Each
// level of a context has regrets of its own.
type regretMatching struct {
	prior   []float64             // The regrets that each level starts with.
	regrets []map[int32][]float64 // By replica, level and action.
	turns   [][]turn              // By round, for as long as its feedback may come, and replica.
	random  *rand.Rand
}

// A turn is what feedback is about: one round of one replica.
type turn struct {
	regrets  []float64 // Those of the round's level, shared with regretMatching.regrets.
	strategy []float64
}

func newRegretMatching(seat *pb.Seat) *regretMatching {
	m := &regretMatching{
		prior:   priorRegrets(seat),
		regrets: make([]map[int32][]float64, seat.Replicas),
		turns:   make([][]turn, seat.GetMaxDelay()+1),
		random:  rand.New(rand.NewSource(int64(seat.Key))),
	}
	for r := range m.regrets {
		m.regrets[r] = map[int32][]float64{}
	}
	return m
}

// priorRegrets returns those of one round in which all play uniformly, or zeros if the game is hidden.
func priorRegrets(seat *pb.Seat) []float64 {
	regrets := make([]float64, seat.Actions.GetFinite().Count)
	if seat.Game == nil {
		return regrets
	}
	stride := 1 // The last player's action varies fastest.
	for _, later := range seat.Game.Players[seat.Player+1:] {
		stride *= len(later.Labels)
	}
	payoffs := seat.Game.Players[seat.Player].Payoffs
	total := 0.0
	for profile, payoff := range payoffs {
		regrets[profile/stride%len(regrets)] += payoff
		total += payoff
	}
	for k, sum := range regrets {
		regrets[k] = (sum*float64(len(regrets)) - total) / float64(len(payoffs))
	}
	return regrets
}

// act returns one action for each replica. Without a context, levels is empty.
func (m *regretMatching) act(round int32, levels []int32) []int32 {
	indices := make([]int32, len(m.regrets))
	turns := make([]turn, len(m.regrets))
	for r, byLevel := range m.regrets {
		var level int32
		if len(levels) > 0 {
			level = levels[r]
		}
		if byLevel[level] == nil {
			byLevel[level] = slices.Clone(m.prior)
		}
		turns[r] = turn{regrets: byLevel[level], strategy: match(byLevel[level])}
		indices[r] = int32(sample(turns[r].strategy, m.random.Float64()))
	}
	m.turns[int(round)%len(m.turns)] = turns
	return indices
}

// observe learns from vector feedback: action k of replica r is at k*replicas + r. It does not
// depend on the own action, so neither a substitute nor a slip matters.
func (m *regretMatching) observe(feedback *pb.Feedback) {
	replicas := len(m.regrets)
	for r := range m.regrets {
		source := feedback.Round
		if len(feedback.SourceRounds) > 0 {
			source = feedback.SourceRounds[r]
		}
		if source == 0 { // Nothing came.
			continue
		}
		then := m.turns[int(source)%len(m.turns)][r]
		expected := 0.0
		for k, probability := range then.strategy {
			expected += probability * feedback.Values[k*replicas+r]
		}
		for k := range then.regrets {
			then.regrets[k] += feedback.Values[k*replicas+r] - expected
		}
	}
}

// match returns probabilities in proportion to the positive regrets, or equal ones if none is.
func match(regrets []float64) []float64 {
	total := 0.0
	for _, regret := range regrets {
		total += max(regret, 0)
	}
	strategy := make([]float64, len(regrets))
	for k, regret := range regrets {
		strategy[k] = 1 / float64(len(regrets))
		if total > 0 {
			strategy[k] = max(regret, 0) / total
		}
	}
	return strategy
}

// sample turns a uniform draw from [0, 1) into an index with the given probabilities.
func sample(probabilities []float64, uniform float64) int {
	last := len(probabilities) - 1
	for k, probability := range probabilities[:last] {
		if uniform -= probability; uniform < 0 {
			return k
		}
	}
	return last
}
