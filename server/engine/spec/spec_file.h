#pragma once

#include <string>
#include <vector>

#include "hannan/v1/spec.pb.h"
#include "server/engine/base/read_file.h"
#include "server/engine/games/games.h"
#include "server/engine/spec/origins.h"

namespace hannan {

// A spec with everything that it names.
struct SpecFile {
  // Where the game file that the spec calls `name` is.
  Path PathOf(const std::string& name) const;

  v1::Spec spec;
  // Each is renamed, here and in `spec`, to its place in a result folder: "game/NAME" or
  // "start/NAME".
  GameFiles files;
  Origins origins;
  Path directory;            // Where commands start, and what files are relative to.
  Path generated_directory;  // The folder of a generated spec, whose files come first.
};

// The fields that name a file and are set, each with its path. A start from a folder becomes one
// from a file first.
std::vector<std::pair<std::string, std::string*>> FileFields(v1::Spec& spec);

// Fails if a seat starts from the result directory of an incomplete match.
absl::Status CheckStartsAreComplete(const SpecFile& source);

// Reads a spec, applies each "path=value" of `overrides`, and reads the files that it then names.
// With `working_directory`, a program has written it for a user who works in that folder, so errors
// name neither its file nor its lines.
absl::StatusOr<SpecFile> LoadSpec(const Path& path, const std::vector<std::string>& overrides,
                                  const Path& working_directory = {});

// Its two halves.
absl::StatusOr<SpecFile> ReadSpec(const Path& path, const std::vector<std::string>& overrides,
                                  const Path& working_directory = {});
// `in_memory_files` has files, by the names that the spec gives them, that are not to be read from
// the disk.
absl::Status AttachFilesOnDisk(SpecFile& source,
                               const std::map<std::string, std::string>& in_memory_files = {});
// In place of the first, for a spec that has no file.
absl::StatusOr<SpecFile> ParseSpec(const std::string& text,
                                   const std::vector<std::string>& overrides);

// In place of the second: `files` has the content of each, by the name that the spec gives it.
absl::Status AttachGivenFiles(const std::map<std::string, std::string>& files, SpecFile& source);

// A spec from a client, with the files that it names by those names. It may hold no command, and no
// file of this machine is opened.
absl::StatusOr<SpecFile> ReceiveSpec(const std::string& yaml,
                                     const std::map<std::string, std::string>& files);

// Fails if the spec would start a program.
absl::Status CheckNoCommands(const SpecFile& source);

// A spec with only a game: a .nfg or .csv file, or a classic's name. Nothing if `name` is neither.
std::optional<absl::StatusOr<SpecFile>> LoadGameAlone(const std::string& name);

}  // namespace hannan
