#include "server/store/sweep/sweep_outputs.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/base/enums.h"
#include "server/engine/base/json.h"
#include "server/engine/formats/csv.h"
#include "server/store/pages/assets.h"
#include "server/store/sweep/curve_view.h"
#include "server/store/sweep/sweep_view.h"

namespace hannan {
namespace {

// Numbers are not escaped, so that a spreadsheet reads a negative one as a number.
std::string FormatCellColumns(const Sweep& sweep, int cell) {
  std::string text = absl::StrCat(cell, ",");
  for (const std::string& value : sweep.FormatValues(cell)) {
    text += (ParseNumber(value) ? value : EscapeCsvCell(value)) + ",";
  }
  return text;
}

std::string FormatCellHeader(const Sweep& sweep) {
  std::string text = "cell,";
  for (const auto& axis : sweep.plan().axes()) text += EscapeCsvCell(axis.path()) + ",";
  return text;
}

// Appends one cell's rows. A study's table has more columns, and leaves unknown values empty.
void AppendTableRows(const Sweep& sweep, const Estimator& estimator,
                     std::span<const Estimate> estimates, bool has_unsettled, std::string& text) {
  if (estimates.empty()) return;
  const std::string cell_columns = FormatCellColumns(sweep, estimates[0].cell);
  const bool is_study = sweep.plan().has_study();
  const auto append = [&](std::initializer_list<double> numbers) {
    for (const double number : numbers) {
      text += ',';
      if (!is_study || !std::isnan(number)) AppendDouble(number, text);
    }
  };
  for (const Estimate& row : estimates) {
    absl::StrAppend(&text, cell_columns, EscapeCsvCell(estimator.metrics()[row.metric]), ",",
                    row.player == kWholeGame ? "" : absl::StrCat(row.player));
    append({row.statistics.mean});
    if (is_study) append({row.se, row.ci_low, row.ci_high});
    append({row.statistics.sd, row.statistics.q05, row.statistics.q50, row.statistics.q95});
    if (has_unsettled) append({row.unsettled});
    text += '\n';
  }
}

absl::Status DescribeFailedCells(const v1::SweepView& view, const Path& path) {
  std::string list;
  for (int i = 0; i < std::min(view.failures_size(), 10); ++i) {
    const v1::SweepView::Failure& failure = view.failures(i);
    absl::StrAppend(&list, "\n  cell ", failure.cell(), " (",
                    SanitizeText(absl::StrJoin(failure.values(), ", "), 200),
                    "): ", failure.error());
  }
  return absl::AbortedError(absl::StrCat(FormatCount(view.failed(), "cell"),
                                         " failed, and the others are kept; all are in ",
                                         path.string(), list));
}

}  // namespace

absl::StatusOr<SweepTotals> WriteSweepOutputs(const Sweep& sweep, const CellScan& scan,
                                              int max_row_count, const LearnerFactory& learners,
                                              const Path& directory) {
  const bool is_study = sweep.plan().has_study();
  Estimator estimator;
  bool has_unsettled = false;
  if (is_study) {  // The table's header depends on all cells.
    HANNAN_RETURN_IF_ERROR(scan([&](const v1::JobRecord& record) {
      const auto estimates = estimator.AddCell(sweep, record);
      if (estimates.ok() && !estimates->empty()) has_unsettled |= estimates->front().unsettled >= 0;
      return estimates.status();
    }));
  }
  const Path failures_path = directory / kSweepFailuresName;
  HANNAN_ASSIGN_OR_RETURN(
      AtomicFileWriter table,
      AtomicFileWriter::Open(directory / (is_study ? kStudyTableName : "sweep.csv")));
  HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter failures, AtomicFileWriter::Open(failures_path));
  table.buffer() = absl::StrCat(FormatCellHeader(sweep), "metric,player,mean,",
                                is_study ? "se,ci_low,ci_high," : "", "sd,q05,q50,q95",
                                has_unsettled ? ",unsettled\n" : "\n");
  failures.buffer() = FormatCellHeader(sweep) + "error\n";
  SweepViewBuilder view_builder(sweep, max_row_count);
  HANNAN_RETURN_IF_ERROR(scan([&](const v1::JobRecord& record) -> absl::Status {
    HANNAN_ASSIGN_OR_RETURN(const auto estimates, estimator.AddCell(sweep, record));
    view_builder.AddCell(record, estimates);
    AppendTableRows(sweep, estimator, estimates, has_unsettled, table.buffer());
    if (!record.error().empty()) {
      absl::StrAppend(&failures.buffer(), FormatCellColumns(sweep, record.job()),
                      EscapeCsvCell(record.error()), "\n");
    }
    HANNAN_RETURN_IF_ERROR(table.FlushIfFull());
    return failures.FlushIfFull();
  }));
  HANNAN_RETURN_IF_ERROR(table.Commit());

  v1::SweepView& view = view_builder.view();
  view.set_name(SanitizeText(NormalizeDirectoryPath(directory).filename().string(), 200));
  HANNAN_ASSIGN_OR_RETURN(*view.mutable_known_faults(), sweep.DescribeKnownFaults(scan, learners));
  if (!estimator.series().empty()) {
    HANNAN_ASSIGN_OR_RETURN(*view.mutable_over_rounds(), BuildCurveView(sweep, scan, estimator));
  }
  HANNAN_RETURN_IF_ERROR(
      ReplaceFile(directory / kSweepReportName, RenderSweepPage(ToJson(view, false))));
  SweepTotals totals{view.played() + view.failed(), view.unsettled(), view.known_faults(), {}};
  if (view.failed() > 0) {
    HANNAN_RETURN_IF_ERROR(failures.Commit());
    totals.failures =
        AttachFailureKind(FailureKind::kCellsFailed, DescribeFailedCells(view, failures_path));
  } else {
    std::error_code ignored;
    std::filesystem::remove(failures_path, ignored);
  }
  return totals;
}

}  // namespace hannan
