#pragma once

namespace hannan {

// The `version` of a spec or a tournament that gives none.
inline constexpr int kSpecVersion = 4;

// The rules that differ between versions. Results are stored with their version and always read by
// its rules, so that they keep the payoffs and entrants that they were played with.
struct FormatOptions {
  int version = kSpecVersion;  // Only initializes the fields below.

  // A game file or table that has two readings is refused. Otherwise the first is taken.
  bool refuses_ambiguous_input = version >= 2;
  // Cells may hold dashes as minus signs, and "(3,3)". Rosters may have more layouts.
  bool reads_extended_syntax = version >= 2;
  // Auctions have revenue and efficiency, small games have exploitability by default, and a target
  // gives distance_sq in any game.
  bool extended_metrics = version >= 2;
  bool robust_default_learners = version >= 2;
  // The Python package may declare vectors, gains and a table that it derives for a mechanism.
  bool derived_mechanism_fields = version >= 2;
  // In a tournament: entrants that fail in every match are marked, and seeds do not depend on the
  // index of a match.
  bool marks_outright_failures = version >= 2;
  bool stable_match_seeds = version >= 2;
  // Match-level `feedback` that applies to no seat is refused, as is a second `window` in `states`.
  bool refuses_ignored_settings = version >= 3;
  // The players of a large Cournot, congestion or routing game form groups by default.
  bool groups_large_games = version >= 4;
};

}  // namespace hannan
