#include "server/store/results/transcript_file.h"

#include <algorithm>
#include <fstream>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/engine/base/json.h"

namespace hannan {
namespace {

constexpr std::size_t kExcerptEntryCount = 250;
constexpr std::streamoff kExcerptBytes = 1 << 20;

// Returns the lines that end within kExcerptBytes after `offset`.
std::vector<std::string> ReadLinesAt(std::ifstream& file, std::streamoff offset) {
  std::string text(kExcerptBytes, '\0');
  file.clear();
  text.resize(file.seekg(offset).read(text.data(), kExcerptBytes).gcount());
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  lines.pop_back();
  return lines;
}

}  // namespace

std::string FormatTranscriptLine(const v1::TranscriptEntry& entry) {
  return ToJson(entry, false) + "\n";
}

void AddTranscriptExcerpt(const Path& directory, v1::MatchView& view) {
  std::ifstream file(directory / kTranscriptFileName, std::ios::binary | std::ios::ate);
  if (!file) return;
  const std::streamoff size = file.tellg();
  const auto add_entries = [&view](std::span<const std::string> lines) {
    for (const std::string& line : lines) {
      // The window at the end of the file may start within a line, which then fails to parse.
      if (v1::TranscriptEntry entry; line.starts_with("{\"") && FromJson(line, entry).ok()) {
        *view.add_transcripts() = std::move(entry);
      }
    }
  };
  std::vector<std::string> lines = ReadLinesAt(file, 0);
  lines.resize(std::min(lines.size(), kExcerptEntryCount));
  add_entries(lines);
  std::streamoff head_bytes = 0;
  for (const std::string& line : lines) head_bytes += std::ssize(line) + 1;
  lines = ReadLinesAt(file, std::max(head_bytes, size - kExcerptBytes));
  add_entries(std::span(lines).last(std::min(lines.size(), kExcerptEntryCount)));
}

absl::Status CompareTranscripts(const Path& stored, const Path& recomputed) {
  std::ifstream stored_file(stored / kTranscriptFileName);
  std::ifstream recomputed_file(recomputed / kTranscriptFileName);
  for (int line = 1; stored_file || recomputed_file; ++line) {
    std::string actual, expected;
    std::getline(stored_file, actual);
    std::getline(recomputed_file, expected);
    if (actual == expected) continue;
    // Releases of protobuf escape different characters.
    if (v1::TranscriptEntry entry;
        FromJson(actual, entry).ok() && ToJson(entry, false) == expected) {
      continue;
    }
    return absl::DataLossError(absl::StrCat((stored / kTranscriptFileName).string(), ":", line,
                                            ": differs from the entry in the journal"));
  }
  return absl::OkStatus();
}

}  // namespace hannan
