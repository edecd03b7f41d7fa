#include "server/store/results/result_writer.h"

#include <fcntl.h>

#include <charconv>
#include <cmath>

#include "common/text.h"
#include "server/engine/base/json.h"
#include "server/engine/formats/csv.h"
#include "server/engine/formats/state_file.h"
#include "server/engine/metrics/samples.h"
#include "server/engine/spec/yaml.h"
#include "server/store/files/npy.h"
#include "server/store/results/report.h"
#include "server/store/results/summary.h"
#include "server/store/results/transcript_file.h"

namespace hannan {
namespace {

// Returns ",METRIC,PLAYER,".
std::string FormatSeriesColumns(const Series& series) {
  return absl::StrCat(",", series.name, ",",
                      series.player == kWholeGame ? "" : absl::StrCat(series.player), ",");
}

std::string FormatSamplesHeader(Index count) {
  std::string header = "round,metric,player";
  for (const char* name : {",replica", ",group"}) {
    for (Index i = 0; i < count; ++i) absl::StrAppend(&header, name, i);
  }
  return header + "\n";
}

// Appends the samples, to seven significant digits, and ends the row.
void AppendSamples(const Samples& samples, Index count, std::string& row) {
  for (const auto& values : {samples.replicas, samples.groups}) {
    for (const double value : std::span(values).first(count)) {
      std::array<char, 24> digits{};
      row.append(
          digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 7).ptr);
      row += ',';
    }
  }
  row.back() = '\n';
}

}  // namespace

absl::Status StoreSpec(const Plan& plan, const Path& directory) {
  HANNAN_RETURN_IF_ERROR(MakeDirectories(directory));
  // The spec is written first, because it marks the directory as resumable.
  HANNAN_RETURN_IF_ERROR(ReplaceFile(directory / "spec.yaml", WriteYaml(plan.GetSeededSpec())));
  for (const auto& [name, file] : plan.source().files) {
    HANNAN_RETURN_IF_ERROR(MakeDirectories((directory / name).parent_path()));
    HANNAN_RETURN_IF_ERROR(ReplaceFile(directory / name, file.content));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<ResultWriter>> ResultWriter::Create(const Plan& plan,
                                                                   const Path& directory) {
  HANNAN_ASSIGN_OR_RETURN(File lock, LockDirectory(directory));
  HANNAN_RETURN_IF_ERROR(CheckDirectoryEmpty(directory));
  return std::make_unique<ResultWriter>(plan, std::move(lock));
}

absl::Status ResultWriter::OnSummary(const v1::Summary& summary) {
  if (metrics_file_.descriptor() >= 0) return WriteSummary(summary);
  HANNAN_RETURN_IF_ERROR(StoreSpec(plan_, directory_));
  HANNAN_RETURN_IF_ERROR(WriteSummary(summary));
  std::error_code ignored;
  std::filesystem::remove(directory_ / kTranscriptFileName, ignored);
  constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC;
  HANNAN_ASSIGN_OR_RETURN(metrics_file_, File::Open(directory_ / "metrics.csv", kFlags));
  HANNAN_RETURN_IF_ERROR(metrics_file_.Write("round,metric,player,mean,sd,q05,q50,q95\n"));
  HANNAN_ASSIGN_OR_RETURN(samples_file_, File::Open(directory_ / "samples.csv", kFlags));
  return samples_file_.Write(FormatSamplesHeader(sample_count_));
}

absl::Status ResultWriter::OnSnapshot(const Snapshot& snapshot) {
  const int round = snapshot.round;
  std::string rows;
  std::string samples;
  auto next_samples = snapshot.samples.begin();
  for (std::size_t s = 0; s < snapshot.statistics.size(); ++s) {
    const auto& [mean, sd, q05, q50, q95] = snapshot.statistics[s];
    const Series& series = plan_.series()[s];
    const Samples* series_samples = IsSampled(series) ? &*next_samples++ : nullptr;
    if (std::isnan(mean)) continue;
    if (series_samples != nullptr) {
      AppendSamples(*series_samples, sample_count_,
                    samples += absl::StrCat(round, FormatSeriesColumns(series)));
    }
    absl::StrAppend(&rows, round, FormatSeriesColumns(series));
    for (const double number : {mean, sd, q05, q50, q95}) {
      AppendDouble(number, rows);
      rows += ',';
    }
    rows.back() = '\n';
  }
  HANNAN_RETURN_IF_ERROR(metrics_file_.Write(rows));
  return samples_file_.Write(samples);
}

absl::Status ResultWriter::OnTranscriptEntry(const v1::TranscriptEntry& entry) {
  if (transcript_file_.descriptor() < 0) {
    HANNAN_ASSIGN_OR_RETURN(transcript_file_, File::Open(directory_ / kTranscriptFileName,
                                                         O_WRONLY | O_CREAT | O_TRUNC));
  }
  return transcript_file_.Write(FormatTranscriptLine(entry));
}

absl::Status ResultWriter::OnMatchEnd(const Recording& recording) {
  if (recording.round() > 0) HANNAN_RETURN_IF_ERROR(WriteFinalCsv(recording.values()));
  HANNAN_RETURN_IF_ERROR(metrics_file_.Sync());
  HANNAN_RETURN_IF_ERROR(samples_file_.Sync());
  std::vector<std::string> names(std::begin(kCsvFileNames), std::end(kCsvFileNames));
  if (transcript_file_.descriptor() >= 0) {
    HANNAN_RETURN_IF_ERROR(transcript_file_.Sync());
    names.emplace_back(kTranscriptFileName);
  }
  for (const Trace::Track& track : recording.trace().tracks()) {
    const std::string quantity =
        GetYamlEnumName(*v1::Traced_descriptor()->FindValueByNumber(track.quantity));
    names.push_back(absl::StrCat("trace/", quantity, "-", track.player, ".npy"));
    std::vector<Index> shape = {recording.round(), plan_.replicas().count};
    if (track.member_count > 1) shape.push_back(track.member_count);
    if (track.component_count > 0) shape.push_back(track.component_count);
    HANNAN_RETURN_IF_ERROR(
        WriteNpy(directory_ / names.back(), track.data(), track.is_integer(), shape));
  }
  for (int i = 0; i < plan_.seat_count(); ++i) {
    if (recording.state(i).empty()) continue;
    names.push_back(GetStateFileName(i));
    HANNAN_RETURN_IF_ERROR(WriteState(directory_ / names.back(), recording.state(i)));
  }
  HANNAN_RETURN_IF_ERROR(WritePlayerFiles(recording.player_arrays(), names));
  completed_files_ = std::move(names);
  return absl::OkStatus();
}

absl::Status ResultWriter::WritePlayerFiles(const SavedState& arrays,
                                            std::vector<std::string>& names) const {
  if (arrays.empty()) return absl::OkStatus();
  for (const StateArray& array : arrays) {
    names.push_back(absl::StrCat("players/", array.name, ".npy"));
    std::vector<Index> shape = {array.replicas()};
    shape.append_range(array.shape);
    HANNAN_RETURN_IF_ERROR(WriteNpy(directory_ / names.back(), array.cells.data(), false, shape));
  }
  const std::vector<std::string> player_names = plan_.game().ListPlayerNames();
  if (player_names.empty()) return absl::OkStatus();
  std::string csv = "player,name\n";
  for (std::size_t i = 0; i < player_names.size(); ++i) {
    absl::StrAppend(&csv, i, ",", EscapeCsvCell(player_names[i]), "\n");
  }
  names.emplace_back("players/names.csv");
  return ReplaceFile(directory_ / names.back(), csv);
}

absl::Status ResultWriter::Close(const v1::Summary& summary) {
  const File lock = std::move(lock_);
  v1::Summary final_summary = summary;
  for (const std::string& name : completed_files_) {
    std::error_code error;
    const auto bytes = std::filesystem::file_size(directory_ / name, error);
    if (!error) (*final_summary.mutable_file_bytes())[name] = static_cast<std::int64_t>(bytes);
  }
  const bool write_report =
      !completed_files_.empty() && (!plan_.spec().has_report() || plan_.spec().report());
  absl::Status status =
      write_report ? WriteMatchReport(directory_, final_summary) : absl::OkStatus();
  status.Update(WriteSummary(final_summary));  // Last: it marks the other files complete.
  return status;
}

absl::Status ResultWriter::WriteFinalCsv(const Batch& values) const {
  std::vector<std::string> labels;
  for (const Series& series : plan_.series()) labels.push_back(FormatSeriesColumns(series));
  HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter writer,
                          AtomicFileWriter::Open(directory_ / "final.csv"));
  writer.buffer() = "replica,metric,player,value\n";
  for (Index r = 0; r < values.replicas(); ++r) {
    for (Index s = 0; s < std::ssize(labels); ++s) {
      if (std::isnan(values(s, r))) continue;
      absl::StrAppend(&writer.buffer(), r, labels[s]);
      AppendDouble(values(s, r), writer.buffer());
      writer.buffer() += '\n';
    }
    HANNAN_RETURN_IF_ERROR(writer.FlushIfFull());
  }
  return writer.Commit();
}

absl::Status ResultWriter::WriteSummary(const v1::Summary& summary) const {
  return ReplaceFile(directory_ / "summary.json", ToJson(summary, true));
}

}  // namespace hannan
