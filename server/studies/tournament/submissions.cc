#include "server/studies/tournament/submissions.h"

#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <ranges>

#include "absl/strings/escaping.h"
#include "common/limits.h"
#include "common/status.h"
#include "server/engine/base/json.h"
#include "server/studies/process/mounts.h"

namespace hannan {
namespace {

using Hashes = v1::SubmissionHashes::Hashes;

// Returns the entrant's submission path, or else the existing paths among its command's arguments,
// except its working directory and that directory's ancestors.
std::set<Path> FindNamedPaths(const Entrant& entrant) {
  if (!entrant.submission_path.empty()) return {NormalizePath(entrant.submission_path)};
  std::set<Path> paths;
  for (const std::string& argument : entrant.command) {
    const Path path = NormalizePath(entrant.directory / argument);
    if (PathExists(path) && !IsWithin(NormalizePath(entrant.directory), path)) paths.insert(path);
  }
  return paths;
}

class Sha256 {
 public:
  Sha256() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }

  // Fields are prefixed with their length, so that their boundaries affect the digest.
  void AddField(const std::string& bytes) {
    const std::string field = absl::StrCat(bytes.size(), ":", bytes);
    EVP_DigestUpdate(context_.get(), field.data(), field.size());
    empty_ = false;
  }
  // An unreadable file counts as empty, as its entrant cannot read it either.
  void AddFileContent(const Path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string block(1 << 16, '\0');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
      AddField(block.substr(0, file.gcount()));
    }
    AddField("");
  }
  // Returns an empty string if nothing was added.
  std::string FormatDigest() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    return empty_ ? "" : absl::BytesToHexString(std::string(digest.begin(), digest.end()));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   &EVP_MD_CTX_free};
  bool empty_ = true;
};

bool IsCode(const Path& file) {
  static constexpr std::array<std::string_view, 9> kExtensions = {
      ".py", ".js", ".mjs", ".R", ".jl", ".rb", ".java", ".jar", ".sh"};
  return std::ranges::contains(kExtensions, file.extension().string()) ||
         access(file.c_str(), X_OK) == 0;
}

// Returns the regular files in `root`, or `root` itself. It skips hidden entries, Python's caches,
// links to directories, and `private_directories`.
std::set<Path> ListSubmissionFiles(const Path& root, const std::set<Path>& private_directories) {
  std::error_code ignored;
  if (is_regular_file(root, ignored)) return {root};
  std::set<Path> files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(
           root, std::filesystem::directory_options::skip_permission_denied, error);
       !error && entry != std::default_sentinel; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__pycache__" ||
        private_directories.contains(entry->path())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored)) {
      files.insert(entry->path());
    }
  }
  return files;
}

Hashes HashSubmission(const TournamentSchedule& schedule, const Entrant& entrant,
                      const std::set<Path>& private_directories) {
  if (entrant.command.empty()) return {};
  Sha256 arguments;
  Sha256 code;
  Sha256 data;
  const std::set<Path> named_paths = FindNamedPaths(entrant);
  for (const std::string& argument : std::views::drop(entrant.command, 1)) {
    if (entrant.submission_path.empty() &&
        !named_paths.contains(NormalizePath(entrant.directory / argument))) {
      arguments.AddField(argument);
    }
  }
  if (entrant.protocol > v1::PROTOCOL_GRPC) arguments.AddField(v1::Protocol_Name(entrant.protocol));
  for (const Path& root : FindSubmissionPaths(schedule, entrant, private_directories)) {
    for (const Path& file : ListSubmissionFiles(root, private_directories)) {
      Sha256& hash = IsCode(file) ? code : data;
      hash.AddField(file.lexically_relative(root));
      hash.AddFileContent(file);
    }
  }
  Hashes hashes;
  hashes.set_arguments(arguments.FormatDigest());
  hashes.set_code(code.FormatDigest());
  hashes.set_data(data.FormatDigest());
  return hashes;
}

bool IsRemoved(const Hashes& saved, const Hashes& current) {
  const auto has_files = [](const Hashes& h) { return !h.code().empty() || !h.data().empty(); };
  return !has_files(current) && (has_files(saved) || current.arguments().empty());
}

}  // namespace

std::set<Path> FindSubmissionPaths(const TournamentSchedule& schedule, const Entrant& entrant,
                                   const std::set<Path>& private_directories) {
  if (!entrant.submission_path.empty()) return FindNamedPaths(entrant);
  std::set<Path> foreign_paths = private_directories;
  for (const Entrant& other : schedule.entrants()) {
    if (&other != &entrant) foreign_paths.merge(FindNamedPaths(other));
  }
  const Path roster_directory = NormalizePath(entrant.directory);
  const auto is_exclusive = [&](const Path& candidate) {
    return candidate != roster_directory && IsWithin(candidate, roster_directory) &&
           std::ranges::none_of(foreign_paths,
                                [&](const Path& path) { return IsWithin(path, candidate); });
  };
  std::set<Path> paths;
  for (Path path : FindNamedPaths(entrant)) {
    const bool is_program = path == NormalizePath(entrant.directory / entrant.command[0]);
    if (is_program && !is_exclusive(path)) continue;  // A shared program, such as an interpreter.
    while (is_exclusive(path.parent_path())) path = path.parent_path();
    paths.insert(path);
  }
  return paths;
}

absl::StatusOr<SubmissionTracker> SubmissionTracker::Open(const TournamentSchedule& schedule,
                                                          Path hash_file,
                                                          std::set<Path> private_directories) {
  SubmissionTracker tracker(schedule, std::move(hash_file), std::move(private_directories));
  if (!PathExists(tracker.hash_file_)) return tracker;
  HANNAN_ASSIGN_OR_RETURN(const std::string json,
                          ReadFile(tracker.hash_file_, limits::kMaxSpecBytes));
  if (FromJson(json, tracker.saved_).ok()) return tracker;
  return absl::DataLossError(
      tracker.hash_file_.string() +
      " is not valid JSON; delete it to treat the current submissions as those that played");
}

std::set<int> SubmissionTracker::DetectChanges(bool code_only) {
  std::set<int> changed;
  for (int e = 0; e < std::ssize(schedule_->entrants()); ++e) {
    const Entrant& entrant = schedule_->entrants()[e];
    if (entrant.baseline) continue;
    Hashes& current = current_[e] = HashSubmission(*schedule_, entrant, private_directories_);
    if (!saved_.entrants().contains(entrant.name)) continue;
    const Hashes& saved = saved_.entrants().at(entrant.name);
    if (IsRemoved(saved, current)) current = saved;
    if (current.code() != saved.code() ||
        (!code_only &&
         (current.data() != saved.data() || current.arguments() != saved.arguments()))) {
      changed.insert(e);
    }
  }
  return changed;
}

absl::Status SubmissionTracker::Save(const std::set<int>& stale) {
  for (const auto& [e, hashes] : current_) {
    Hashes& saved = (*saved_.mutable_entrants())[schedule_->entrants()[e].name] = hashes;
    if (stale.contains(e)) saved.set_code("changed during play");
  }
  return ReplaceFile(hash_file_, ToJson(saved_, /*indent=*/true));
}

}  // namespace hannan
