#pragma once

#include "hannan/v1/tournament.pb.h"
#include "server/studies/tournament/roster.h"

// A manifest identifies a schedule: it has the rules and seed as YAML, and then comments that list
// the entrants and game files. Late entrants are appended, so an earlier manifest is a prefix of a
// later one.
namespace hannan {

// Returns the line for `entrant`, and a second line if its seats are restricted.
std::string FormatManifestEntry(const Entrant& entrant);

// Sorts `entrants` into the order of `manifest`, so that each keeps its index, and sets their
// cohorts. Entrants that `manifest` lacks come last, as a new cohort.
void SortEntrantsByManifest(const std::string& manifest, std::vector<Entrant>& entrants);

// Describes how the manifest `current` differs from `stored`, ignoring late entrants.
std::string DescribeManifestChanges(const std::string& stored, const std::string& current);

}  // namespace hannan
