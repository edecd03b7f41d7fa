#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hannan/v1/spec.pb.h"
#include "server/engine/formats/input_file.h"
#include "server/engine/formats/spec_version.h"
#include "server/store/files/files.h"

namespace hannan {

struct Entrant {
  std::string name;
  std::vector<std::string> command;  // Empty for a remote entrant or a baseline.
  Path directory;                    // The command's working directory.
  std::optional<v1::Learner> baseline;
  Path submission_path;  // Its file or directory, if it comes from Tournament.agents.
  // Its roster row as (header, cell) pairs, without the command. Used only in the grades file.
  std::vector<std::pair<std::string, std::string>> roster_cells;
  std::set<int> seats;  // The seats that its roles allow. Empty means all.
  // 0 for the initial entrants. Entrants that are added at the same later start share a number.
  int cohort = 0;
  v1::Protocol protocol = v1::PROTOCOL_UNSPECIFIED;  // Of `command`.

  bool CanTakeSeat(int seat) const { return seats.empty() || seats.contains(seat); }
};

// Parses a CSV file with a header row, a name column, and optional command and protocol columns.
// `directory` is the commands' working directory.
absl::StatusOr<std::vector<Entrant>> ReadRoster(const InputFile& file, const Path& directory,
                                                const FormatOptions& format = {});

// Returns the entrants in `directory`, sorted by path. See Tournament.agents for the rules.
absl::StatusOr<std::vector<Entrant>> ReadAgentDirectory(const Path& directory);

}  // namespace hannan
