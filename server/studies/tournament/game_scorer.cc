#include "server/studies/tournament/game_scorer.h"

#include <array>
#include <cmath>

namespace hannan {
namespace {

// Whether the outcome says how its entrant plays against valid rivals.
bool IsRepresentative(const SeatOutcome& outcome) {
  return !outcome.forfeited && !outcome.has_failed_entrant;
}

}  // namespace

GameScorer::GameScorer(const TournamentSchedule& schedule, const Outcomes& outcomes, int game,
                       Quantity quantity)
    : schedule_(schedule),
      outcomes_(outcomes),
      game_(game),
      quantity_(quantity),
      seat_count_(schedule.games()[game]->seat_count()) {
  for (const SeatOutcome& outcome : outcomes.seats) {
    if (outcome.game != game || (quantity == Quantity::kRegret && !outcome.regret)) continue;
    seats_[outcome.seat].by_entrant[outcome.entrant].push_back(&outcome);
  }
  ComputeSeatMeans();
  if (schedule.rules().sample() == 0) CountRoundRobinMatches();
  const v1::Spec& spec = schedule.games()[game]->spec();
  if (spec.replicas() < 2 || spec.stop().chance() > 0) EstimateMatchVariance();
}

const MeanEstimate& GameScorer::GetValue(const SeatOutcome& outcome) const {
  return quantity_ == Quantity::kRegret && outcome.regret ? *outcome.regret : outcome.payoff;
}

void GameScorer::ComputeSeatMeans() {
  // By seat, in order of preference: rounds among valid rivals, any rounds, and forfeits.
  std::map<int, std::array<WeightedMean, 3>> candidates;
  for (const SeatOutcome& outcome : outcomes_.seats) {
    if (outcome.game != game_ || (quantity_ == Quantity::kRegret && !outcome.regret)) continue;
    if (outcome.earned) {
      candidates[outcome.seat][outcome.has_failed_entrant ? 1 : 0].Add(
          outcome.forfeited ? *outcome.earned : GetValue(outcome));
    } else {
      candidates[outcome.seat][2].Add(outcome.payoff);
    }
  }
  for (const auto& [seat, means] : candidates) {
    seats_[seat].seat_mean = std::ranges::find_if_not(means, &WeightedMean::empty)->GetEstimate();
  }
}

void GameScorer::CountRoundRobinMatches() {
  const auto is_rival = [this](int e) { return outcomes_.entrants[e].is_rival; };
  for (const ScheduledMatch& match : schedule_.matches()) {
    if (match.game != game_ || !std::ranges::all_of(match.entrants, is_rival)) continue;
    for (auto& [seat, results] : seats_) ++results.match_counts[match.entrants[seat]];
  }
}

void GameScorer::EstimateMatchVariance() {
  std::map<int, MatchVariance::EntrantResults> results;
  for (const auto& [seat, seat_results] : seats_) {
    for (const auto& [entrant, outcomes] : seat_results.by_entrant) {
      for (const SeatOutcome* outcome : outcomes) {
        if (!IsRepresentative(*outcome)) continue;
        std::vector<int> rivals = outcome->rivals;
        std::ranges::sort(rivals);
        results[entrant][rivals].push_back({seat, GetValue(*outcome)});
      }
    }
  }
  match_variance_.emplace(results, seat_count_);
}

const RivalModel& GameScorer::GetModel(int seat) {
  SeatResults& seat_results = seats_.at(seat);
  if (seat_results.model) return *seat_results.model;
  RivalModel::Results results;
  for (const auto& [entrant, outcomes] : seat_results.by_entrant) {
    std::map<std::vector<int>, WeightedMean> means;
    for (const SeatOutcome* outcome : outcomes) {
      if (IsRepresentative(*outcome)) means[outcome->rivals].Add(GetValue(*outcome));
    }
    for (const auto& [rivals, mean] : means) results[entrant][rivals] = mean.mean();
  }
  return seat_results.model.emplace(results, static_cast<int>(schedule_.entrants().size()),
                                    seat_count_);
}

std::pair<std::vector<double>, double> GameScorer::DescribePossibleRivals(int entrant,
                                                                          int seat) const {
  std::vector<double> probabilities(schedule_.entrants().size());
  std::vector<double> candidate_counts;  // For each other seat.
  for (int other_seat = 0; other_seat < seat_count_; ++other_seat) {
    if (other_seat == seat) continue;
    std::vector<int> candidates;
    for (int e = 0; e < std::ssize(probabilities); ++e) {
      if (e != entrant && outcomes_.entrants[e].is_rival &&
          schedule_.entrants()[e].CanTakeSeat(other_seat)) {
        candidates.push_back(e);
      }
    }
    candidate_counts.push_back(static_cast<double>(candidates.size()));
    for (const int e : candidates) probabilities[e] += 1 / candidate_counts.back();
  }
  if (schedule_.rules().sample() == 0) {
    const std::map<int, int>& counts = seats_.at(seat).match_counts;
    return {probabilities, counts.contains(entrant) ? counts.at(entrant) : 0};
  }
  // Exact without roles or with two seats, and otherwise an upper bound.
  auto remaining =
      static_cast<double>(std::ranges::count_if(probabilities, [](double p) { return p > 0; }));
  double seating_count = 1;
  for (const double count : candidate_counts) seating_count *= std::min(count, remaining--);
  return {probabilities, seating_count};
}

GameScorer::SeatScore GameScorer::ComputeSeatScore(int entrant, int seat) {
  const SeatResults& results = seats_.at(seat);
  const auto entrant_results = results.by_entrant.find(entrant);
  if (entrant_results == results.by_entrant.end()) {
    return {results.seat_mean, GetModel(seat).total_variance(), 1, 0};
  }
  std::map<std::vector<int>, WeightedMean> by_rivals;
  for (const SeatOutcome* outcome : entrant_results->second) {
    by_rivals[outcome->rivals].Add(GetValue(*outcome));
  }
  WeightedMean mean;
  for (const auto& [rivals, result] : by_rivals) mean.Add(result.GetEstimate());
  SeatScore score{.estimate = mean.GetEstimate(),
                  .met_count = static_cast<double>(by_rivals.size())};
  if (std::ranges::all_of(entrant_results->second, &SeatOutcome::forfeited)) return score;

  std::erase_if(by_rivals, [this](const auto& entry) {
    return !std::ranges::all_of(entry.first, [&](int e) { return outcomes_.entrants[e].is_rival; });
  });
  const auto met_count = static_cast<double>(by_rivals.size());
  auto [weights, possible_count] = DescribePossibleRivals(entrant, seat);
  if (met_count >= possible_count) return score;
  const RivalModel& model = GetModel(seat);
  score.met_fraction = met_count / possible_count;
  if (met_count == 0) {
    score.sampling_error = model.total_variance();
    return score;
  }
  for (const auto& [rivals, result] : by_rivals) {
    for (const int rival : rivals) weights[rival] -= 1 / met_count;
  }
  const MeanEstimate correction = model.PredictContrast(weights);
  score.estimate.mean += correction.mean;
  // The residuals are a sample without replacement, hence the finite population correction.
  const VarianceEstimate residual = model.GetResidualVariance(entrant);
  score.sampling_error = {
      correction.error.variance() + residual.variance() * (1 - score.met_fraction) / met_count,
      residual.GetDegreesOfFreedom()};
  return score;
}

GameScore GameScorer::ComputeScore(int entrant) {
  WeightedMean entrant_mean;
  WeightedMean all_seats_mean;
  WeightedMean allowed_seats_mean;
  std::vector<SeatScore> seat_scores;
  for (const auto& [seat, results] : seats_) {
    all_seats_mean.Add(results.seat_mean);
    if (!schedule_.entrants()[entrant].CanTakeSeat(seat)) continue;
    allowed_seats_mean.Add(results.seat_mean);
    entrant_mean.Add(seat_scores.emplace_back(ComputeSeatScore(entrant, seat)).estimate);
  }
  if (entrant_mean.empty()) return {{all_seats_mean.mean()}};
  // In seats that its role excludes, assume the same lead over the mean as in its allowed seats.
  GameScore score{entrant_mean.GetEstimate()};
  score.estimate.mean += all_seats_mean.mean() - allowed_seats_mean.mean();

  // The entrant meets the same rivals in every seat, so the sampling standard errors add linearly.
  const auto count = static_cast<double>(seat_scores.size());
  double sampling_standard_error = 0;
  double sampling_degrees = INFINITY;
  double met_fraction = 0;
  double match_weight = 0;  // The sum of the squared weights of its results.
  for (const SeatScore& seat : seat_scores) {
    sampling_standard_error += std::sqrt(seat.sampling_error.variance()) / count;
    sampling_degrees = std::min(sampling_degrees, seat.sampling_error.GetDegreesOfFreedom());
    met_fraction = std::max(met_fraction, seat.met_fraction);
    match_weight += 1 / seat.met_count / count / count;
  }
  VarianceEstimate total(sampling_standard_error * sampling_standard_error, sampling_degrees);
  VarianceEstimate& error = score.estimate.error;
  score.uses_residuals = total.variance() > 0 || match_variance_.has_value();
  if (match_variance_) {
    const VarianceEstimate match_error =
        match_variance_->GetVariance(entrant).Scale(std::sqrt(match_weight));
    if (std::isinf(match_error.variance()) && met_fraction < 1) {
      // The residuals include the match error.
      error = total.Scale(1 / std::sqrt(1 - met_fraction));
    } else if (!(error.variance() > match_error.variance())) {
      error = match_error;
    }
  }
  // The residuals already include all but `met_fraction` of the error within the matches.
  if (met_fraction > 0) total.Add(error, std::sqrt(met_fraction));
  if (total.variance() > error.variance()) error = total;
  return score;
}

}  // namespace hannan
