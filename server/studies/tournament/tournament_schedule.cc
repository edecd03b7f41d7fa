#include "server/studies/tournament/tournament_schedule.h"

#include <map>
#include <numeric>
#include <set>

#include "common/limits.h"
#include "common/random.h"
#include "common/text.h"
#include "common/wire.h"
#include "server/engine/base/secrets.h"
#include "server/engine/plan/checks.h"
#include "server/engine/plan/sizes.h"
#include "server/engine/spec/yaml.h"
#include "server/store/ledger/spare.h"
#include "server/studies/tournament/groups.h"
#include "server/studies/tournament/manifest.h"

namespace hannan {
namespace {

absl::Status ReadRules(const Path& file, v1::Tournament& rules, FieldOrigins& origins) {
  HANNAN_ASSIGN_OR_RETURN(std::string text, ReadFile(file, limits::kMaxSpecBytes));
  return ReadYaml({file, std::move(text)}, rules, origins);
}

// Returns a random permutation of the entrants' indices.
std::vector<int> ShuffleEntrants(UniformStream& uniforms, int pass, int entrant_count) {
  std::vector<int> order(entrant_count);
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [keys = uniforms.At(pass)](int e) { return std::pair(keys[e], e); });
  return order;
}

std::string GetBaselineName(const v1::Tournament::Baseline& baseline) {
  const std::string name = baseline.name().empty() ? GetLearnerName(baseline.learner())
                                                   : SanitizeText(baseline.name(), 100);
  return name.empty() ? "default" : name;
}

}  // namespace

absl::StatusOr<TournamentSchedule> TournamentSchedule::Load(const Path& file,
                                                            const Path& output_directory,
                                                            const LearnerFactory& learners) {
  if (file.extension() == ".csv") {
    return Invalid(file.string(),
                   " is a roster; name it in a YAML file with `roster:` and `games:`");
  }
  TournamentSchedule schedule;
  schedule.learners_ = learners;
  FieldOrigins origins;
  HANNAN_RETURN_IF_ERROR(ReadRules(file, schedule.rules_, origins));
  v1::Tournament stored_rules;
  FieldOrigins unused;
  const bool is_resumed =
      ReadRules(FindIntactCopy(output_directory / kManifestFileName), stored_rules, unused).ok() &&
      stored_rules.has_seed();
  if (is_resumed) {
    schedule.stored_manifest_ =
        ReadFile(FindIntactCopy(output_directory / kManifestFileName), limits::kMaxSpecBytes)
            .value_or("");
    if (!schedule.stored_manifest_.ends_with('\n')) schedule.stored_manifest_.clear();
  }
  if (!schedule.rules_.has_seed()) {
    schedule.rules_.set_seed(is_resumed ? stored_rules.seed() : GenerateRandomSeed());
  }
  if (schedule.rules_.version() < 1) {
    schedule.rules_.set_version(is_resumed && stored_rules.version() > 0 ? stored_rules.version()
                                                                         : kSpecVersion);
  }
  HANNAN_RETURN_IF_ERROR(origins.AnnotateError(schedule.Resolve(file.parent_path())));
  return schedule;
}

absl::StatusOr<TournamentSchedule> TournamentSchedule::LoadGames(const Path& file,
                                                                 const LearnerFactory& learners) {
  TournamentSchedule schedule;
  schedule.learners_ = learners;
  schedule.games_only_ = true;
  FieldOrigins origins;
  HANNAN_RETURN_IF_ERROR(ReadRules(file, schedule.rules_, origins));
  schedule.rules_.clear_roster();
  schedule.rules_.clear_agents();
  if (schedule.rules_.version() < 1) schedule.rules_.set_version(kSpecVersion);
  HANNAN_RETURN_IF_ERROR(origins.AnnotateError(schedule.Resolve(file.parent_path())));
  return schedule;
}

absl::Status TournamentSchedule::Resolve(const Path& directory) {
  if (rules_.version() > kSpecVersion) {
    return PrependField("version",
                        Invalid("is ", rules_.version(), ", but the newest supported version is ",
                                kSpecVersion, "; upgrade Hannan"));
  }
  v1::Deadlines& deadlines = *rules_.mutable_deadlines();
  if (deadlines.on_fault() == v1::Deadlines::POLICY_WAIT) {
    return PrependField(
        "deadlines.on_fault",
        Invalid("must be random or repeat; with wait, one entrant could stop the tournament"));
  }
  if (deadlines.on_fault() == v1::Deadlines::POLICY_UNSPECIFIED) {
    deadlines.set_on_fault(v1::Deadlines::POLICY_RANDOM);
  }
  if (!deadlines.has_round_seconds()) deadlines.set_round_seconds(2);
  if (!deadlines.has_match_seconds()) deadlines.set_match_seconds(300);
  if (!deadlines.has_join_seconds()) deadlines.set_join_seconds(deadlines.round_seconds());
  if (deadlines.forfeit_after() == 0) deadlines.set_forfeit_after(3);
  HANNAN_RETURN_IF_ERROR(PrependField("deadlines", CheckDeadlines(deadlines)));
  if (!rules_.has_wait_seconds()) rules_.set_wait_seconds(600);
  HANNAN_RETURN_IF_ERROR(CheckRange("wait_seconds", rules_.wait_seconds(), 0, 1e9));
  HANNAN_RETURN_IF_ERROR(CheckRange("sample", rules_.sample(), 0, limits::kMaxScheduledMatches));
  HANNAN_RETURN_IF_ERROR(ReadEntrants(directory));
  SortEntrantsByManifest(stored_manifest_, entrants_);
  if (rules_.games().empty()) {
    return PrependField(
        "games", Invalid("needs at least one game, such as {game: stag_hunt, rounds: 1000}"));
  }
  for (int g = 0; g < rules_.games_size(); ++g) {
    HANNAN_RETURN_IF_ERROR(AddGame(g, directory));
  }
  if (games_only_) {  // Without the roster, only the baselines' roles can be resolved.
    for (const auto& role : rules_.roles()) {
      for (Entrant& entrant : entrants_) {
        if (!std::ranges::contains(role.entrants(), entrant.name)) continue;
        entrant.seats.insert(role.seats().begin(), role.seats().end());
      }
    }
    return absl::OkStatus();
  }
  HANNAN_ASSIGN_OR_RETURN(gradings_, ReadGradings(rules_, games_));
  HANNAN_RETURN_IF_ERROR(ReadRoles());
  const auto total_count = static_cast<int>(entrants_.size());
  for (int first_new_entrant = 0, entrant_count = 1; entrant_count <= total_count;
       ++entrant_count) {
    if (entrant_count < total_count &&
        entrants_[entrant_count].cohort == entrants_[first_new_entrant].cohort) {
      continue;
    }
    for (int g = 0; g < rules_.games_size(); ++g) {
      HANNAN_RETURN_IF_ERROR(PrependField(MakeElementPath("games", g),
                                          AddMatches(g, first_new_entrant, entrant_count)));
    }
    first_new_entrant = entrant_count;
  }
  std::map<std::pair<int, std::vector<int>>, int> repeat_counts;
  for (ScheduledMatch& match : matches_) {
    match.repeat = repeat_counts[{match.game, match.entrants}]++;
  }
  return absl::OkStatus();
}

absl::Status TournamentSchedule::ReadRoles() {
  int max_seat_count = 0;
  for (const PlanPtr& game : games_) {
    max_seat_count = std::max(max_seat_count, game->seat_count());
  }
  for (int r = 0; r < rules_.roles_size(); ++r) {
    const v1::Tournament::Role& role = rules_.roles(r);
    const std::string field = MakeElementPath("roles", r);
    if (role.seats().empty() || std::ranges::min(role.seats()) < 0 ||
        std::ranges::max(role.seats()) >= max_seat_count) {
      return PrependField(field, Invalid("needs `seats`, each from 0 to ", max_seat_count - 1));
    }
    for (const std::string& name : role.entrants()) {
      const auto found = std::ranges::find(entrants_, name, &Entrant::name);
      if (found == entrants_.end()) {
        return PrependField(field,
                            Invalid("no entrant is called ", QuoteText(name), "; check the name"));
      }
      found->seats.insert(role.seats().begin(), role.seats().end());
    }
  }
  std::vector<int> all_entrants(entrants_.size());
  std::ranges::iota(all_entrants, 0);
  for (int g = 0; g < rules_.games_size(); ++g) {
    const int seat_count = games_[g]->seat_count();
    if (std::ssize(entrants_) < seat_count) {
      return PrependField(
          MakeElementPath("games", g),
          Invalid("has ", FormatCount(seat_count, "seat"), ", but there are only ",
                  FormatCount(std::ssize(entrants_), "entrant"), "; add baselines"));
    }
    if (SplitIntoGroups(entrants_, 0, seat_count, all_entrants).empty()) {
      return PrependField("roles", Invalid("leave a seat of ", MakeElementPath("games", g),
                                           " empty; add a baseline that may take it"));
    }
  }
  for (const Entrant& entrant : entrants_) {
    for (int g = 0; entrant.baseline && g < rules_.games_size(); ++g) {
      for (int seat = 0; seat < games_[g]->seat_count(); ++seat) {
        if (!entrant.CanTakeSeat(seat)) continue;
        const absl::Status status =
            learners_.make(*entrant.baseline, games_[g]->DescribeSeat(seat)).status();
        if (status.ok()) continue;
        const auto b = std::ranges::find(rules_.baselines(), entrant.name, GetBaselineName);
        return PrependField(
            MakeElementPath("baselines", static_cast<int>(b - rules_.baselines().begin())),
            Invalid("in ", MakeElementPath("games", g), ", ", GetFieldPath(status), " ",
                    status.message()));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status TournamentSchedule::ReadEntrants(const Path& directory) {
  if (!rules_.roster().empty()) {
    const Path path = directory / rules_.roster();
    HANNAN_ASSIGN_OR_RETURN(std::string text,
                            PrependField("roster", ReadFile(path, limits::kMaxSpecBytes)));
    HANNAN_ASSIGN_OR_RETURN(
        entrants_,
        PrependField("roster", ReadRoster({path, std::move(text)}, path.parent_path(), format())));
  }
  if (!rules_.agents().empty()) {
    HANNAN_ASSIGN_OR_RETURN(
        const auto found, PrependField("agents", ReadAgentDirectory(directory / rules_.agents())));
    entrants_.append_range(found);
  }
  for (Entrant& entrant : entrants_) {
    if (entrant.protocol == v1::PROTOCOL_UNSPECIFIED) entrant.protocol = rules_.protocol();
  }
  for (const v1::Tournament::Baseline& baseline : rules_.baselines()) {
    entrants_.push_back({.name = GetBaselineName(baseline), .baseline = baseline.learner()});
  }
  if (std::ssize(entrants_) > limits::kMaxEntrants) {
    return Invalid("has ", entrants_.size(), " entrants, more than the limit of ",
                   FormatCount(limits::kMaxEntrants, "entrant"));
  }
  std::set<std::string> names;
  for (const Entrant& entrant : entrants_) {
    if (!names.insert(entrant.name).second) {
      return Invalid("two entrants are called ", QuoteText(entrant.name), "; rename one");
    }
  }
  return absl::OkStatus();
}

absl::Status TournamentSchedule::AddGame(int index, const Path& directory) {
  const std::string field = MakeElementPath("games", index);
  SpecFile source{.spec = rules_.games(index), .directory = directory};
  if (source.spec.has_seed() || source.spec.has_deadlines() || source.spec.game().has_mechanism()) {
    return PrependField(
        field,
        Invalid("may have no `seed` or `deadlines`, which the tournament sets, and no mechanism"));
  }
  if (source.spec.version() == 0) source.spec.set_version(rules_.version());
  if (!source.spec.has_report()) source.spec.set_report(false);
  if (source.spec.metrics().empty()) source.spec.add_metrics(v1::METRIC_GROUP_STANDARD);
  HANNAN_RETURN_IF_ERROR(PrependField(field, AttachFilesOnDisk(source)));
  HANNAN_ASSIGN_OR_RETURN(
      games_.emplace_back(),
      PrependField(field, Plan::Create(std::move(source), learners_, {.no_default_groups = true})));
  if (games_.back()->game().has_groups()) {
    return PrependField(
        field, Invalid("may have no `group`, as each entrant plays one player; remove it"));
  }
  return PrependField(field, CheckMessageSizes(*games_.back()));
}

absl::Status TournamentSchedule::AddMatches(int game, int first_new_entrant, int entrant_count) {
  const int seat_count = games_[game]->seat_count();
  // GetExpectedManifest reports the missing entrants.
  if (entrant_count < seat_count) return absl::OkStatus();
  const auto eligible = std::span(entrants_).first(entrant_count);
  const auto limit_error = [] {
    return Invalid("makes the tournament exceed the limit of ", limits::kMaxScheduledMatches,
                   " matches; set a small `sample`");
  };
  const auto add_rotations = [&](EntrantGroups groups) {
    for (std::vector<int>& group : groups) {
      const auto group_id = static_cast<int>(matches_.size());
      for (int rotation = 0; rotation < seat_count; ++rotation) {
        int seat = 0;
        while (seat < seat_count && eligible[group[seat]].CanTakeSeat(seat)) ++seat;
        if (seat == seat_count) matches_.push_back({game, group, group_id});
        std::ranges::rotate(group, group.begin() + 1);
      }
      if (std::ssize(matches_) > limits::kMaxScheduledMatches) return limit_error();
    }
    return absl::OkStatus();
  };
  if (rules_.sample() == 0) {
    std::optional<EntrantGroups> groups = ListAllGroups(eligible, first_new_entrant, seat_count);
    return groups ? add_rotations(*std::move(groups)) : limit_error();
  }
  const std::string purpose =
      first_new_entrant == 0 ? "draw" : absl::StrCat("draw from ", first_new_entrant);
  UniformStream uniforms(DeriveKey(rules_.seed(), purpose, game), Purpose::kGame, entrant_count,
                         {0, 1});
  for (int pass = 1; pass <= rules_.sample(); ++pass) {
    HANNAN_RETURN_IF_ERROR(add_rotations(SplitIntoGroups(
        eligible, first_new_entrant, seat_count, ShuffleEntrants(uniforms, pass, entrant_count))));
  }
  return absl::OkStatus();
}

std::string TournamentSchedule::FormatManifest() const {
  v1::Tournament recorded_rules = rules_;
  // These four fields may change between starts.
  recorded_rules.clear_protocol();
  recorded_rules.clear_wait_seconds();
  recorded_rules.clear_weights();
  recorded_rules.clear_rescale();
  recorded_rules.clear_roles();  // Each entrant's entry lists its seats.
  std::string text = WriteYaml(recorded_rules);
  std::string late_entrant_lines;
  for (const Entrant& entrant : entrants_) {
    (entrant.cohort == 0 ? text : late_entrant_lines) += FormatManifestEntry(entrant);
  }
  for (const PlanPtr& game : games_) {
    for (const auto& [name, file] : game->source().files) {
      absl::StrAppend(&text, "# ", SanitizeText(name, 200), ": ",
                      DeriveToken("digest", file.content), "\n");
    }
  }
  return text + late_entrant_lines;
}

absl::StatusOr<std::string> TournamentSchedule::GetExpectedManifest(
    const Path& output_directory) const {
  std::string manifest = FormatManifest();
  if (stored_manifest_.empty() || manifest == stored_manifest_) return manifest;
  if (manifest.starts_with(stored_manifest_ + "# late entrant ")) return stored_manifest_;
  return absl::AlreadyExistsError(absl::StrCat(
      output_directory.string(), " holds different matches (",
      DescribeManifestChanges(stored_manifest_, manifest),
      "), and results are never overwritten; undo the change to resume, or choose another --out"));
}

std::vector<int> TournamentSchedule::GetStandInOrder(int job) const {
  const auto entrant_count = static_cast<int>(entrants_.size());
  UniformStream uniforms(DeriveKey(rules_.seed(), "reserves", matches_[job].group), Purpose::kGame,
                         entrant_count, {0, 1});
  return ShuffleEntrants(uniforms, 1, entrant_count);
}

bool TournamentSchedule::IsValidSeating(int job, const std::vector<int>& entrants) const {
  return entrants.size() == matches_[job].entrants.size() &&
         std::ranges::all_of(entrants,
                             [this](int e) { return e >= 0 && e < std::ssize(entrants_); });
}

// The seed depends on the names of the match's entrants, so that adding or removing other entrants
// does not change the match.
std::uint64_t TournamentSchedule::GetMatchSeed(int job) const {
  if (!format().stable_match_seeds) return DeriveKey(rules_.seed(), "match", job);
  const ScheduledMatch& match = matches_[job];
  std::string purpose = absl::StrCat("match ", match.repeat, "\n");
  for (const int e : match.entrants) absl::StrAppend(&purpose, entrants_[e].name, "\n");
  return DeriveKey(rules_.seed(), purpose, match.game);
}

absl::StatusOr<PlanPtr> TournamentSchedule::CreateMatchPlan(const ScheduledMatch& match,
                                                            std::uint64_t seed) const {
  const Plan& game = *games_[match.game];
  SpecFile source = game.source();
  source.spec.set_seed(seed);
  *source.spec.mutable_deadlines() = rules_.deadlines();
  source.spec.clear_players();
  for (int seat = 0; seat < game.seat_count(); ++seat) {
    v1::PlayerSpec& player = *source.spec.add_players();
    if (game.seat(seat).has_feedback_override) {
      *player.mutable_feedback() = game.seat(seat).feedback;
    }
    const int e = match.entrants[seat];
    player.set_hosted(e < 0 || entrants_[e].baseline);
    player.set_external(!player.hosted());
    if (e >= 0 && player.hosted()) *player.mutable_learner() = *entrants_[e].baseline;
  }
  return Plan::Create(std::move(source), learners_);
}

}  // namespace hannan
