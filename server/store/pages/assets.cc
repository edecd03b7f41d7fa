#include "server/store/pages/assets.h"

#include <span>
#include <string_view>

#include "absl/strings/str_replace.h"

namespace hannan {
namespace {

// Assets.cmake generates the files outside assets/.
constexpr unsigned char kPageHtml[] = {
#embed "assets/page.html"
};
constexpr unsigned char kStyle[] = {
#embed "assets/style.css"
};
constexpr unsigned char kSharedJs[] = {
#embed "shared.js"
};
constexpr unsigned char kReportHtml[] = {
#embed "assets/report.html"
};
constexpr unsigned char kReportJs[] = {
#embed "assets/report.js"
};
constexpr unsigned char kLiveHtml[] = {
#embed "assets/live.html"
};
constexpr unsigned char kLiveJs[] = {
#embed "live.js"
};
constexpr unsigned char kPlayHtml[] = {
#embed "assets/play.html"
};
constexpr unsigned char kPlayJs[] = {
#embed "play.js"
};
constexpr unsigned char kSweepJs[] = {
#embed "sweep.js"
};

std::string ToText(std::span<const unsigned char> bytes) { return {bytes.begin(), bytes.end()}; }

// `kind` is the page's class in style.css. A report is a standalone file, so its content security
// policy forbids connections.
std::string RenderPage(const std::string& kind, std::string_view body, std::string_view script) {
  // One pass, so no replacement is searched again.
  return absl::StrReplaceAll(ToText(kPageHtml),
                             {{"/*KIND*/", kind},
                              {"/*CONNECT*/", kind == "report" ? "'none'" : "'self'"},
                              {"/*STYLE*/", ToText(kStyle)},
                              {"/*BODY*/", std::string(body)},
                              {"/*SCRIPTS*/", ToText(kSharedJs).append(script)}});
}

// '<' is escaped so that the JSON cannot close its script element.
std::string RenderReportBody(const std::string& json) {
  return absl::StrReplaceAll(ToText(kReportHtml),
                             {{"/*DATA*/", absl::StrReplaceAll(json, {{"<", "\\u003c"}})}});
}

}  // namespace

std::string RenderReportPage(const std::string& json) {
  return RenderPage("report", RenderReportBody(json), ToText(kReportJs));
}

std::string RenderSweepPage(const std::string& json) {
  return RenderPage("report", RenderReportBody(json), ToText(kSweepJs));
}

std::string RenderPlayPage() { return RenderPage("play", ToText(kPlayHtml), ToText(kPlayJs)); }

std::string RenderLivePage() { return RenderPage("live", ToText(kLiveHtml), ToText(kLiveJs)); }

}  // namespace hannan
