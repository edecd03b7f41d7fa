#include "server/studies/tournament/outcomes.h"

#include <cmath>
#include <ranges>

namespace hannan {
namespace {

MeanEstimate EstimateFromReplicas(const v1::Statistics& statistics, int replicas) {
  const double variance = replicas > 1 ? statistics.sd() * statistics.sd() / replicas : NAN;
  return {statistics.mean(), {variance, replicas - 1.0}};
}

const v1::Statistics* FindStatistics(const v1::JobRecord& record, std::string_view metric,
                                     int seat) {
  for (const v1::JobRecord::Row& row : record.rows()) {
    if (row.metric() == metric && row.has_player() && row.player() == seat) {
      return &row.statistics();
    }
  }
  return nullptr;
}

// Each predicate is about the entrant that was scheduled for `seat`.
struct EndedMatch {
  int job;
  const ScheduledMatch* scheduled;
  const v1::JobRecord* record;

  int GetSeatCount() const { return static_cast<int>(scheduled->entrants.size()); }
  int GetSeatedEntrant(int seat) const {
    return record->entrants().empty() ? scheduled->entrants[seat] : record->entrants(seat);
  }
  bool IsReplaced(int seat) const { return GetSeatedEntrant(seat) != scheduled->entrants[seat]; }
  bool HasForfeited(int seat) const {
    return IsReplaced(seat) || std::ranges::contains(record->forfeits(), seat);
  }
  bool HasMissedEveryRound(int seat) const {
    return IsReplaced(seat) || (HasForfeited(seat) && record->forfeit().rounds_played() == 0);
  }
  // Whether it was not connected, as opposed to failing in the first round.
  bool IsAbsent(int seat) const {
    return HasMissedEveryRound(seat) && (IsReplaced(seat) || record->rows().empty()) &&
           (seat >= record->faults_size() || record->faults(seat) == 0);
  }
};

class OutcomeCollector {
 public:
  OutcomeCollector(const TournamentSchedule& schedule, const JobRecords& records)
      : schedule_(schedule),
        has_completed_match_(schedule.entrants().size()),
        missed_counts_(schedule.entrants().size()) {
    outcomes_.entrants.resize(schedule.entrants().size());
    for (const auto& [job, record] : records) {
      const EndedMatch& match = matches_.emplace_back(job, &schedule.matches()[job], &record);
      for (int seat = 0; seat < match.GetSeatCount(); ++seat) {
        const int e = match.scheduled->entrants[seat];
        if (record.forfeits().empty() && !match.IsReplaced(seat)) has_completed_match_[e] = true;
        if (match.HasMissedEveryRound(seat)) ++missed_counts_[e];
        if (seat < record.faults_size()) outcomes_.entrants[e].fault_count += record.faults(seat);
      }
    }
  }

  Outcomes Collect() && {
    if (schedule_.format().marks_outright_failures) MarkOutrightFailures();
    for (const EndedMatch& match : matches_) {
      if (!HasFailedEntrant(match)) AddMatch(match, {});
    }
    // A match with an entrant that failed outright counts for it, and for rivals with no other.
    std::set<int> exempt;
    for (const auto& [e, entrant] : std::views::enumerate(outcomes_.entrants)) {
      if (entrant.played && !entrant.failed_outright) exempt.insert(static_cast<int>(e));
    }
    for (const EndedMatch& match : matches_) {
      if (HasFailedEntrant(match)) AddMatch(match, exempt);
    }
    return std::move(outcomes_);
  }

 private:
  // Whether the entrant's absence is no forfeit, as it had played all that it could when it left.
  bool IsExcused(const EndedMatch& match, int seat) const {
    if (!match.IsAbsent(seat)) return false;
    if (std::ranges::contains(match.record->excused_seats(), seat)) return true;
    const int e = match.scheduled->entrants[seat];
    if (!has_completed_match_[e]) return false;
    for (int other_seat = 0; other_seat < match.GetSeatCount(); ++other_seat) {
      const int rival = match.scheduled->entrants[other_seat];
      if (schedule_.entrants()[rival].cohort > schedule_.entrants()[e].cohort) return true;
      if (other_seat != seat && match.HasMissedEveryRound(other_seat) &&
          (!has_completed_match_[rival] || missed_counts_[rival] >= missed_counts_[e])) {
        return true;
      }
    }
    return false;
  }

  bool IsPenalized(const EndedMatch& match, int seat) const {
    return match.HasForfeited(seat) && !IsExcused(match, seat);
  }

  void MarkOutrightFailures() {
    for (const EndedMatch& match : matches_) {
      for (int seat = 0; seat < match.GetSeatCount(); ++seat) {
        const int e = match.scheduled->entrants[seat];
        if (!has_completed_match_[e] && IsPenalized(match, seat)) {
          outcomes_.entrants[e].failed_outright = true;
        }
      }
    }
  }

  bool HasFailedEntrant(const EndedMatch& match) const {
    return std::ranges::any_of(std::views::iota(0, match.GetSeatCount()), [&](int seat) {
      return outcomes_.entrants[match.GetSeatedEntrant(seat)].failed_outright;
    });
  }

  // The match does not count for an entrant in `exempt`, unless that entrant forfeited it.
  void AddMatch(const EndedMatch& match, const std::set<int>& exempt) {
    const v1::JobRecord& record = *match.record;
    const Plan& plan = *schedule_.games()[match.scheduled->game];
    const int replicas = plan.spec().replicas();
    const bool complete = record.forfeits().empty();
    const double played_fraction =
        complete ? 1
                 : static_cast<double>(record.forfeit().rounds_played()) /
                       plan.WithSeed(schedule_.GetMatchSeed(match.job))->last_round();
    for (int seat = 0; seat < match.GetSeatCount(); ++seat) {
      const int e = match.scheduled->entrants[seat];
      const bool forfeited = IsPenalized(match, seat);
      const v1::Statistics* earned = nullptr;
      if (!match.IsReplaced(seat) && played_fraction > 0 && (forfeited || !exempt.contains(e))) {
        earned = complete ? FindStatistics(record, "payoff", seat)
                          : &record.forfeit().payoffs().at(seat);
      }
      if (earned == nullptr && !forfeited) continue;

      SeatOutcome outcome{.job = match.job,
                          .game = match.scheduled->game,
                          .seat = seat,
                          .entrant = e,
                          .forfeited = forfeited,
                          .has_failed_entrant = HasFailedEntrant(match)};
      for (int other_seat = 0; other_seat < match.GetSeatCount(); ++other_seat) {
        if (other_seat != seat) outcome.rivals.push_back(match.GetSeatedEntrant(other_seat));
      }
      if (forfeited) outcome.payoff.mean = GetWorstPayoff(outcome.game, seat);
      if (earned != nullptr) {
        const MeanEstimate played = EstimateFromReplicas(*earned, replicas);
        outcome.earned = played;
        outcome.payoff =
            forfeited ? MeanEstimate{std::lerp(outcome.payoff.mean, played.mean, played_fraction),
                                     played.error.Scale(played_fraction)}
                      : played;
        outcomes_.entrants[e].played = true;
      }
      if (const v1::Statistics* regret = FindStatistics(record, "regret", seat);
          regret != nullptr && complete && !forfeited) {
        outcome.regret = EstimateFromReplicas(*regret, replicas);
      }
      outcomes_.seats.push_back(std::move(outcome));
    }
  }

  double GetWorstPayoff(int game, int seat) {
    const auto [entry, inserted] = worst_payoffs_.try_emplace({game, seat});
    if (inserted) entry->second = schedule_.games()[game]->game().GetWorstPayoff(seat);
    return entry->second;
  }

  const TournamentSchedule& schedule_;
  std::vector<EndedMatch> matches_;
  std::vector<bool> has_completed_match_;  // By entrant.
  std::vector<int> missed_counts_;         // By entrant: the matches that it played no round of.
  std::map<std::pair<int, int>, double> worst_payoffs_;  // By game and seat.
  Outcomes outcomes_;
};

}  // namespace

Outcomes CollectOutcomes(const TournamentSchedule& schedule, const JobRecords& records) {
  Outcomes outcomes = OutcomeCollector(schedule, records).Collect();
  for (int job = 0; job < std::ssize(schedule.matches()); ++job) {
    for (const int e : schedule.matches()[job].entrants) {
      EntrantRecord& entrant = outcomes.entrants[e];
      entrant.is_rival |= !entrant.failed_outright && (entrant.played || !records.contains(job));
    }
  }
  return outcomes;
}

}  // namespace hannan
