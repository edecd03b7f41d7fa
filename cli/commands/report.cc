#include "server/store/results/report.h"

#include "cli/command.h"
#include "cli/print.h"
#include "common/status.h"

namespace hannan {
namespace {

class ReportCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "report",
        "Plot one or more matches in one self-contained page",
        {{"DIR", &directories_, "Result directories", true},
         {"-o,--out", &out_, "The page to write (default: report.html, or report-2.html, ...)"}},
        {"hannan report results/slow results/fast --out steps.html"}};
  }

  absl::Status Run() override {
    const Path output_path = out_.empty() ? FindUnusedPath("report", ".html") : Path(out_);
    if (output_path.extension() != ".html") return Invalid("--out must end in .html, got ", out_);
    HANNAN_RETURN_IF_ERROR(
        WriteComparisonReport({directories_.begin(), directories_.end()}, output_path));
    PrintLine("Wrote {}", output_path.string());
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> directories_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> NewReportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace hannan
