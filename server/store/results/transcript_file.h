#pragma once

#include <string>

#include "hannan/v1/results.pb.h"
#include "server/store/files/files.h"

// The file with the transcripts of all seats: a TranscriptEntry as JSON on each line, in the order
// of arrival. A match without entries has no such file.
namespace hannan {

inline constexpr char kTranscriptFileName[] = "transcripts.jsonl";

std::string FormatTranscriptLine(const v1::TranscriptEntry& entry);

// Adds the first and the last entries in `directory` to `view`: at most 250 and 1 MiB of each.
void AddTranscriptExcerpt(const Path& directory, v1::MatchView& view);

// Returns DataLossError with the first line at which the two directories' entries differ.
absl::Status CompareTranscripts(const Path& stored, const Path& recomputed);

}  // namespace hannan
