#include "server/engine/match/recording.h"

#include <cmath>

#include "common/text.h"
#include "common/wire.h"
#include "server/engine/formats/state_file.h"
#include "server/engine/match/player_results.h"
#include "server/engine/match/summary_details.h"
#include "server/engine/match/theorems.h"
#include "server/engine/match/transcript.h"

namespace hannan {

int CountRoundsPlayed(Drivers drivers) {
  int rounds_played = 0;
  for (const auto& driver : drivers) {
    rounds_played = std::max(rounds_played, driver->rounds_played());
  }
  return rounds_played;
}

Recording::Recording(const Plan& plan, Options options, Sinks sinks)
    : plan_(plan),
      sinks_(std::move(sinks)),
      next_recorded_round_(sinks_.empty() ? plan.rounds() : 1),
      values_(plan.series_table().row_count(), plan.replicas().count),
      latest_{.statistics = std::vector<Statistics>(plan.series().size())},
      trace_(plan),
      states_(plan.seat_count()) {
  summary_.set_version(kResultFormatVersion);
  summary_.set_hannan_version(HANNAN_VERSION);
  summary_.set_status(GetEnumName(MatchState::kIncomplete));
  summary_.set_reason("the match is still running, or its process was killed");
  summary_.set_game(plan.game().title());
  summary_.set_states(static_cast<int>(plan.game().states().size()));
  summary_.set_simulated(options.simulated);
  summary_.set_play_seconds(options.earlier_seconds);
  summary_.set_rounds(plan.rounds());
  summary_.set_replicas(plan.spec().replicas());
  summary_.set_seed(plan.seed());
  const GameCapabilities& capabilities = plan.game().capabilities();
  if (capabilities.numerical_vectors && plan.requests_vectors()) summary_.add_numerical("gradient");
  if (capabilities.searched_gains) summary_.add_numerical("nash_gap");
  if (capabilities.searched_regret) summary_.add_numerical("regret");
  if (options.theorems) {
    for (v1::Theorem& theorem : CheckTheorems(plan)) *summary_.add_theorems() = std::move(theorem);
  }
  for (int i = 0; i < plan.seat_count(); ++i) {
    const Role& role = plan.game().role(i);
    v1::PlayerSummary& player = *summary_.add_players();
    player.set_name(role.name);
    if (options.simulated || plan.seat(i).hosted()) {
      player.set_agent(GetLearnerName(plan.seat(i).learner));
    }
    ToWire(role.actions, *player.mutable_action_set());
    player.mutable_actions()->Assign(role.labels.begin(), role.labels.end());
    player.mutable_context()->Assign(role.context.names.begin(), role.context.names.end());
    player.mutable_bid_values()->Assign(role.bid_values.begin(), role.bid_values.end());
    player.mutable_equilibrium_bids()->Assign(role.equilibrium_bids.begin(),
                                              role.equilibrium_bids.end());
    if (role.is_group()) player.set_group_size(static_cast<int>(role.member_count()));
    for (Index k = 0; plan.equilibrium() && k < role.actions.size; ++k) {
      const std::vector<double>& point = (*plan.equilibrium())[i];
      double sum = point[k];
      for (Index m = 1; m < role.member_count(); ++m) sum += point[m * role.actions.size + k];
      player.add_equilibrium(sum / static_cast<double>(role.member_count()));
    }
  }
  for (const std::vector<int>& profile : plan.metrics().pure_equilibria()) {
    std::string& text = *summary_.add_pure_equilibria();
    for (int i = 0; i < plan.seat_count(); ++i) {
      const auto& names = summary_.players(i).actions();
      absl::StrAppend(&text, i > 0 ? ", " : "",
                      profile[i] < names.size() ? names[profile[i]] : absl::StrCat(profile[i]));
    }
  }
}

absl::Status Recording::OnIncident(const v1::Incident& incident, const RoundDriver& driver) {
  using enum IncidentKind;
  const auto kind = ParseEnumName<IncidentKind>(incident.kind());
  // An incident of the mechanism ends the match, so the summary has it as the reason.
  if (!kind || incident.seat() == plan_.seat_count()) return absl::OkStatus();
  v1::PlayerSummary& player = *summary_.mutable_players(incident.seat());
  if (kind != kJoined) ++(*player.mutable_incidents())[incident.kind()];
  const bool is_join = IsJoinIncident(*kind);
  if (is_join) player.set_agent(incident.detail());
  const bool absent = kind == kSubstituted || kind == kForfeited;
  if (absent) RecordAbsence(incident, driver);

  const bool replaces_learner =
      is_join && !incident.plays_suggestion() && plan_.seat(incident.seat()).built_in();
  if (summary_.theorems().empty() || !(replaces_learner || absent || kind == kRestarted)) {
    return absl::OkStatus();
  }
  summary_.clear_theorems();
  return NotifySinks(&RecordingSink::OnSummary, summary_);
}

absl::Status Recording::OnTranscriptEntry(const v1::TranscriptEntry& entry) {
  AddToTotals(entry, *summary_.mutable_players(entry.player())->mutable_transcript());
  return NotifySinks(&RecordingSink::OnTranscriptEntry, entry);
}

void Recording::RecordAbsence(const v1::Incident& incident, const RoundDriver& driver) {
  Absence& absence = absences_[incident.seat()];
  if (std::exchange(absence.last_round, incident.round()) < incident.round() - 1) {
    absence.prior_results.Clear();
    absence.prior_results.set_rounds_played(driver.rounds_played());
    if (driver.rounds_played() > 0) {
      driver.ReadMetrics(values_);
      for (Index s = 0; s < std::ssize(plan_.series()); ++s) {
        if (plan_.series()[s].traits.role != SeriesTraits::Role::kMeanPayoff) continue;
        *absence.prior_results.add_payoffs() = ToMessage(Summarize(values_.row(s)));
      }
    }
  }
  const bool is_earliest = !summary_.has_forfeit() || absence.prior_results.rounds_played() <
                                                          summary_.forfeit().rounds_played();
  if (IsEnumName(incident.kind(), IncidentKind::kForfeited) && is_earliest) {
    *summary_.mutable_forfeit() = absence.prior_results;
  }
}

absl::Status Recording::Record(int round, ThreadPool& thread_pool) {
  const auto summarize = [&](Index s) {
    std::vector<double> known_values;
    if (plan_.series()[s].traits.partial) {
      std::ranges::copy_if(values_.row(s), std::back_inserter(known_values),
                           [](double x) { return !std::isnan(x); });
    }
    latest_.statistics[s] =
        Summarize(known_values.empty() ? values_.row(s) : std::span(known_values));
  };
  if (std::ssize(plan_.series()) * values_.replicas() >= 10'000) {
    thread_pool.ParallelFor(std::ssize(plan_.series()), summarize);
  } else {
    for (Index s = 0; s < std::ssize(plan_.series()); ++s) summarize(s);
  }
  latest_.round = round;
  latest_.samples.clear();
  for (Index s = 0; s < std::ssize(plan_.series()); ++s) {
    if (IsSampled(plan_.series()[s])) latest_.samples.push_back(ComputeSamples(values_.row(s)));
  }
  if (round < plan_.rounds()) {
    next_recorded_round_ = *std::ranges::upper_bound(plan_.recorded_rounds(), round);
  }
  return NotifySinks(&RecordingSink::OnSnapshot, latest_);
}

absl::Status Recording::Finish(Drivers drivers, const absl::Status& play_status,
                               double play_seconds) {
  const int rounds_played = CountRoundsPlayed(drivers);
  absl::Status store_status = rounds_played == 0 ? absl::OkStatus() : RecordEnd(drivers);
  if (store_status.ok()) store_status = NotifySinks(&RecordingSink::OnMatchEnd, *this);
  const absl::Status cause = play_status.ok() ? store_status : play_status;
  summary_.set_status(GetEnumName(cause.ok() ? MatchState::kComplete : MatchState::kIncomplete));
  summary_.set_reason(SanitizeText(std::string(cause.message()), 2000));
  summary_.set_rounds_played(rounds_played);
  summary_.set_play_seconds(summary_.play_seconds() + play_seconds);
  store_status.Update(NotifySinks(&RecordingSink::Close, summary_));
  return play_status.ok() ? store_status : play_status;
}

absl::Status Recording::RecordEnd(Drivers drivers) {
  if (const int rounds_played = CountRoundsPlayed(drivers); round() < rounds_played) {
    for (const auto& driver : drivers) driver->ReadMetrics(values_);
    ThreadPool single_thread(1);
    HANNAN_RETURN_IF_ERROR(Record(rounds_played, single_thread));
  }
  for (Index s = 0; s < std::ssize(plan_.series()); ++s) {
    if (std::isnan(latest_.statistics[s].mean)) continue;
    const std::string& name = plan_.series()[s].name;
    const int player = plan_.series()[s].player;
    v1::Statistics& out = player == kWholeGame
                              ? (*summary_.mutable_metrics())[name]
                              : (*summary_.mutable_players(player)->mutable_metrics())[name];
    out = ToMessage(latest_.statistics[s]);
  }
  for (int i = 0; i < plan_.seat_count(); ++i) {
    for (Index k = 0; k < plan_.game().role(i).actions.size; ++k) {
      double sum = 0;
      for (const auto& driver : drivers) {
        for (Index r = 0; r < driver->replicas().count; ++r) {
          for (Index m = 0; m < plan_.member_count(i); ++m) {
            sum += driver->GetLastAction(i, m, k, r);
          }
        }
      }
      summary_.mutable_players(i)->add_last_action(sum / static_cast<double>(plan_.lane_count(i)));
    }
  }
  if (!sinks_.empty()) {
    CollectLearnerStates(drivers);
    player_arrays_ = CollectPlayerArrays(plan_, drivers, values_);
    if (plan_.game().graph() != nullptr) *summary_.mutable_graph() = SampleGraph(*drivers.front());
  }
  AddSummaryDetails(plan_, values_, states_, summary_);
  return absl::OkStatus();
}

void Recording::CollectLearnerStates(Drivers drivers) {
  for (int i = 0; i < plan_.seat_count(); ++i) {
    SavedState& merged = states_[i] = drivers.front()->SaveLearnerState(i);
    if (merged.empty()) continue;
    for (StateArray& array : merged) array.cells.resize(array.width() * plan_.lane_count(i));
    for (Index b = 0; drivers.size() > 1 && b < std::ssize(drivers); ++b) {
      const SavedState block_state = drivers[b]->SaveLearnerState(i);
      const auto [first, count] = drivers[b]->replicas();
      for (std::size_t a = 0; a < merged.size(); ++a) {
        for (Index m = 0; m < plan_.member_count(i); ++m) {
          std::copy_n(block_state[a].replica_cells(m * count).data(), count * merged[a].width(),
                      merged[a].replica_cells(m * plan_.replicas().count + first).data());
        }
      }
    }
    AppendMemberArray(plan_.member_count(i), merged);
  }
}

}  // namespace hannan
