#include "server/engine/spec/spec_file.h"

#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/enums.h"
#include "server/engine/base/json.h"
#include "server/engine/formats/state_file.h"
#include "server/engine/games/registry.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

using FileLoader = std::function<absl::StatusOr<InputFile>(const std::string& name)>;

bool IsDirectoryStart(const std::string& from) { return !from.empty() && !from.ends_with(".npy"); }

// Replaces each entry that starts from a result directory by one entry for each of its seats, which
// starts from that seat's state file.
void SplitStartsFromDirectories(v1::Spec& spec) {
  if (std::ranges::none_of(spec.players(), [](const auto& entry) {
        return IsDirectoryStart(entry.start().from());
      })) {
    return;
  }
  const Seating seating(spec, DefaultGroups::kAll);
  google::protobuf::RepeatedPtrField<v1::PlayerSpec> entries;
  entries.Swap(spec.mutable_players());
  Index player_count = 0;
  for (const v1::PlayerSpec& entry : entries) player_count += std::max(entry.count(), 1);
  Index seat = 0;
  for (v1::PlayerSpec& entry : entries) {
    // The seats' numbers depend on the groups, so no override may change those later.
    if (seating.FormsGroups(entry, player_count)) entry.set_group(true);
    const int count = entry.group() ? 1 : std::max(entry.count(), 1);
    const bool splits = IsDirectoryStart(entry.start().from()) && seat + count <= limits::kMaxSeats;
    if (!splits) *spec.add_players() = entry;
    for (int n = 0; splits && n < count; ++n) {
      v1::PlayerSpec& seat_entry = *spec.add_players() = entry;
      if (count > 1) seat_entry.clear_count();
      seat_entry.mutable_start()->set_from(
          (Path(entry.start().from()) / GetStateFileName(static_cast<int>(seat + n))).string());
    }
    seat += count;
  }
}

// As ListFileFields, but does not expand starts from a directory.
std::vector<std::pair<std::string, std::string*>> ListPathFields(v1::Spec& spec) {
  decltype(ListPathFields(spec)) fields;
  if (spec.has_game()) fields = ListFileFields(*spec.mutable_game());
  for (auto& field : fields) field.first.insert(0, "game.");
  for (int e = 0; e < spec.players_size(); ++e) {
    if (spec.players(e).start().from().empty()) continue;
    fields.emplace_back(MakeElementPath("players", e) + ".start.from",
                        spec.mutable_players(e)->mutable_start()->mutable_from());
  }
  return fields;
}

absl::Status AttachFiles(const FileLoader& load_file, SpecFile& loaded) {
  for (const auto& [field, name] : ListFileFields(loaded.spec)) {
    HANNAN_ASSIGN_OR_RETURN(InputFile file, PrependField(field, load_file(*name)));
    const bool is_game_file = field.starts_with("game.");
    const std::string subdirectory = is_game_file ? "game/" : "start/";
    const std::string file_name = Path(*name).filename();
    std::string stored_name = subdirectory + file_name;
    const auto has_conflict = [&] {
      return loaded.files.contains(stored_name) &&
             (loaded.files[stored_name].content != file.content ||
              (is_game_file && !loaded.spec.game().has_states()));
    };
    for (int n = 1; has_conflict(); ++n) {
      stored_name =
          absl::StrCat(subdirectory, "other", n > 1 ? absl::StrCat(n) : "", "-", file_name);
    }
    loaded.files[stored_name] = std::move(file);
    *name = stored_name;
  }
  return absl::OkStatus();
}

absl::Status ApplyOverrides(const std::vector<std::string>& overrides, SpecFile& loaded) {
  for (const std::string& assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return Invalid("--set ", QuoteText(assignment), ": expected path=value, such as rounds=1000");
    }
    HANNAN_RETURN_IF_ERROR(SetField(assignment.substr(0, equals), assignment.substr(equals + 1),
                                    "--set", loaded.spec, loaded.origins));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::pair<std::string, std::string*>> ListFileFields(v1::Spec& spec) {
  SplitStartsFromDirectories(spec);
  return ListPathFields(spec);
}

absl::Status CheckStartsAreComplete(const SpecFile& source) {
  for (int e = 0; e < source.spec.players_size(); ++e) {
    const std::string& from = source.spec.players(e).start().from();
    if (!IsDirectoryStart(from)) continue;
    const Path directory = source.ResolvePath(from);
    const auto json = ReadFile(directory / "summary.json", limits::kMaxGameFileBytes);
    v1::Summary summary;
    if (!json.ok() || !FromJson(*json, summary).ok() || IsComplete(summary)) continue;
    return PrependField(
        MakeElementPath("players", e) + ".start.from",
        Invalid(directory.string(), " holds a match that was interrupted after round ",
                summary.rounds_played(), " of ", summary.rounds(),
                "; finish it or, to start from that round, name the seat's state file, "
                "such as ",
                (directory / GetStateFileName(0)).string()));
  }
  return absl::OkStatus();
}

Path SpecFile::ResolvePath(const std::string& name) const {
  std::error_code ignored;
  const bool is_generated =
      !generated_directory.empty() && std::filesystem::exists(generated_directory / name, ignored);
  return ((is_generated ? generated_directory : directory) / name).lexically_normal();
}

absl::Status AttachFilesOnDisk(SpecFile& source,
                               const std::map<std::string, std::string>& in_memory_files) {
  HANNAN_RETURN_IF_ERROR(CheckStartsAreComplete(source));
  return AttachFiles(
      [&](const std::string& name) -> absl::StatusOr<InputFile> {
        if (in_memory_files.contains(name)) return InputFile{name, in_memory_files.at(name)};
        const Path path = source.ResolvePath(name);
        HANNAN_ASSIGN_OR_RETURN(std::string content, ReadFile(path, limits::kMaxGameFileBytes));
        return InputFile{path, std::move(content)};
      },
      source);
}

absl::StatusOr<SpecFile> ReadSpec(const Path& path, const std::vector<std::string>& overrides,
                                  const Path& working_directory) {
  if (IsGameFile(path)) {
    return Invalid(path.string(), " is a game, not a spec; write a spec with `game: {file: ",
                   path.filename().string(), "}` and `rounds: 1000`");
  }
  SpecFile loaded;
  loaded.directory = path.parent_path();
  HANNAN_ASSIGN_OR_RETURN(std::string text, ReadFile(path, limits::kMaxSpecBytes));
  if (working_directory.empty()) {
    HANNAN_RETURN_IF_ERROR(ReadYaml({path, std::move(text)}, loaded.spec, loaded.origins));
  } else {
    HANNAN_RETURN_IF_ERROR(
        ReadYaml({"spec", std::move(text)}, loaded.spec, loaded.origins, LineNumbers::kOmit));
    loaded.generated_directory = std::exchange(loaded.directory, working_directory);
    for (const auto& [field, name] : ListPathFields(loaded.spec)) {
      if (const Path file = loaded.ResolvePath(*name);
          file.parent_path() != loaded.generated_directory) {
        *name = file;
      }
    }
  }
  HANNAN_RETURN_IF_ERROR(ApplyOverrides(overrides, loaded));
  return loaded;
}

absl::StatusOr<SpecFile> ParseSpec(const std::string& text,
                                   const std::vector<std::string>& overrides) {
  SpecFile loaded;
  const LineNumbers line_numbers = !text.contains('\n') ? LineNumbers::kOmit : LineNumbers::kShow;
  HANNAN_RETURN_IF_ERROR(ReadYaml({"spec", text}, loaded.spec, loaded.origins, line_numbers));
  HANNAN_RETURN_IF_ERROR(ApplyOverrides(overrides, loaded));
  return loaded;
}

absl::StatusOr<SpecFile> LoadSpec(const Path& path, const std::vector<std::string>& overrides,
                                  const Path& working_directory) {
  HANNAN_ASSIGN_OR_RETURN(SpecFile loaded, ReadSpec(path, overrides, working_directory));
  HANNAN_RETURN_IF_ERROR(loaded.origins.AnnotateError(AttachFilesOnDisk(loaded)));
  return loaded;
}

absl::Status CheckNoCommands(const SpecFile& source) {
  const auto command_error = [&](const std::string& field) {
    return source.origins.AnnotateError(PrependField(
        field, Invalid("a server starts no command for a client; remove it, and start that "
                       "program yourself")));
  };
  if (!source.spec.game().mechanism().command().empty()) {
    return command_error("game.mechanism.command");
  }
  for (int e = 0; e < source.spec.players_size(); ++e) {
    if (!source.spec.players(e).command().empty()) {
      return command_error(MakeElementPath("players", e) + ".command");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<SpecFile> ParseRemoteSpec(const std::string& yaml,
                                         const std::map<std::string, std::string>& files) {
  SpecFile loaded;
  HANNAN_RETURN_IF_ERROR(ReadYaml({"the spec", yaml}, loaded.spec, loaded.origins));
  HANNAN_RETURN_IF_ERROR(CheckNoCommands(loaded));
  HANNAN_RETURN_IF_ERROR(AttachInMemoryFiles(files, loaded));
  return loaded;
}

absl::Status AttachInMemoryFiles(const std::map<std::string, std::string>& files,
                                 SpecFile& source) {
  const auto load_file = [&](const std::string& name) -> absl::StatusOr<InputFile> {
    const auto found = files.find(name);
    if (found == files.end()) {
      return Invalid(SanitizeText(name, 500), " was not sent with the spec");
    }
    return InputFile{SanitizeText(name, 200), found->second};
  };
  return source.origins.AnnotateError(AttachFiles(load_file, source));
}

std::optional<absl::StatusOr<SpecFile>> LoadGameAsSpec(const std::string& name) {
  SpecFile loaded;
  absl::Status status;
  if (IsGameFile(name)) {
    loaded.spec.mutable_game()->set_file(name);
    status = AttachFilesOnDisk(loaded);
  } else if (std::error_code ignored; name.find_first_of("./") == std::string::npos &&
                                      !std::filesystem::exists(name, ignored)) {
    status = SetField("game.classic", name, "neither a file nor a classic game", loaded.spec,
                      loaded.origins);
  } else {
    return std::nullopt;
  }
  if (!status.ok()) return status;
  return loaded;
}

}  // namespace hannan
