#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/limits.h"
#include "common/status.h"
#include "hannan/v1/game.pb.h"
#include "server/engine/formats/input_file.h"
#include "server/engine/formats/spec_version.h"
#include "server/engine/formats/tntp.h"
#include "server/engine/games/seating.h"
#include "server/engine/model/tabulation.h"

// The built-in games.
namespace hannan {

using GameOr = absl::StatusOr<std::unique_ptr<Game>>;

// A spec's input files, keyed by their names in the spec. A game never opens a file itself.
using GameFiles = std::map<std::string, InputFile>;

// Returns the path and a pointer to the value of each field of `spec` that names a file.
std::vector<std::pair<std::string, std::string*>> ListFileFields(v1::Game& spec);

// Each game's source file specializes this for its message, and registry.cc calls it.
template <class Parameters>
GameOr Make(const Parameters& parameters);

// Factories of the games that also need input files, format options or a seating.
GameOr MakeCournot(const v1::Cournot& parameters, const Seating& seating);
GameOr MakeCongestion(const v1::Congestion& parameters, const Seating& seating);
GameOr MakeMechanism(const v1::Mechanism& parameters, const Seating& seating);
GameOr MakeNetwork(const v1::Network& parameters, const GameFiles& files,
                   const FormatOptions& format, const Seating& seating);
GameOr MakePopulation(const v1::Population& parameters, const GameFiles& files,
                      const FormatOptions& format, const Seating& seating);
GameOr MakeNormalForm(const v1::NormalForm& spec, const FormatOptions& format);
GameOr MakeRouting(const v1::Routing& parameters, const GameFiles& files, const Seating& seating);
GameOr MakeAuction(const v1::Auction& parameters, const FormatOptions& format);
GameOr MakeStates(const v1::States& parameters, bool mixed, const GameFiles& files,
                  const FormatOptions& format);
CostFactors GetCostFactors(const v1::Routing& parameters);
absl::StatusOr<const InputFile*> FindFile(const GameFiles& files, const std::string& name);

// Returns the cumulative sums of `probabilities`, without the last. The index that a uniform
// variate draws is the number of thresholds at or below it. Fails unless the input is a
// distribution.
absl::StatusOr<std::vector<double>> ComputeThresholds(const std::vector<double>& probabilities);

// Fails unless `player_count`, the length of `field`, is from 1 to `limit`.
absl::Status CheckPlayerCount(const std::string& field, Index player_count,
                              int limit = limits::kMaxSeats);

}  // namespace hannan
