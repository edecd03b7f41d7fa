#pragma once

#include <string>

// Renders the embedded pages of assets/, with their style and scripts inlined.
namespace hannan {

// `json` is a Report of results.proto.
std::string RenderReportPage(const std::string& json);

// `json` is a SweepView of ledger.proto.
std::string RenderSweepPage(const std::string& json);
std::string RenderLivePage();
std::string RenderPlayPage();

}  // namespace hannan
