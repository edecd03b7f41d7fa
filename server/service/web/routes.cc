#include "server/service/web/routes.h"

#include <httplib.h>

#include <fstream>

#include "server/service/web/responses.h"
#include "server/store/journal/journal.h"
#include "server/store/pages/assets.h"
#include "server/store/results/report.h"

namespace hannan {
namespace {

using httplib::Request;
using httplib::Response;

absl::Status SendView(const MatchManager::Entry& match, const Request& request,
                      Response& response) {
  HANNAN_ASSIGN_OR_RETURN(const int after_round, ParseRoundParameter(request, "after"));
  HANNAN_ASSIGN_OR_RETURN(v1::MatchView view, LoadMatchView(match.directory, after_round));
  if (!match.complete()) {  // With the seed, an agent could compute the noise.
    view.clear_spec_yaml();
    view.mutable_summary()->clear_seed();
  }
  return SendJson(view, response);
}

// Reads the journal, because MatchStatus lacks the incidents from before a restart.
absl::Status SendIncidents(const MatchManager::Entry& match, const Request& /*request*/,
                           Response& response) {
  constexpr int kMaxIncidents = 20;
  HANNAN_ASSIGN_OR_RETURN(JournalReader reader,
                          JournalReader::Open(match.directory / kJournalName));
  v1::MatchStatus status;
  v1::JournalRecord record;
  while (reader.Next(record).value_or(false)) {
    for (const v1::Incident& incident : record.incidents()) {
      if (IsEnumName(incident.kind(), IncidentKind::kJoined)) continue;
      if (status.incidents_size() == kMaxIncidents) {
        status.mutable_incidents()->DeleteSubrange(0, 1);
      }
      *status.add_incidents() = incident;
    }
  }
  return SendJson(status, response);
}

absl::Status SendFile(const MatchManager::Entry& match, const Request& request,
                      Response& response) {
  const std::string name = request.matches[2];
  const bool reveals_game = name != "metrics.csv" && name != "final.csv";
  if (!match.ended() || (reveals_game && !match.complete())) {
    return absl::FailedPreconditionError("the match is not complete");
  }
  const Path path = match.directory / name;
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError("the match has no file " + name);
  response.set_header("Content-Disposition", "attachment");
  response.set_content_provider(
      size, "application/octet-stream",
      [file = std::make_shared<std::ifstream>(path, std::ios::binary)](
          std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        std::string chunk(std::min<std::size_t>(length, 1 << 20), '\0');
        return file->seekg(static_cast<std::streamoff>(offset))
                   .read(chunk.data(), std::ssize(chunk)) &&
               sink.write(chunk.data(), chunk.size());
      });
  return absl::OkStatus();
}

absl::Status SendDirectoryPath(const Path& directory, Response& response) {
  if (directory.empty()) return absl::NotFoundError("each match has its own directory");
  std::error_code ignored;
  SendText(NormalizeDirectoryPath(std::filesystem::absolute(directory, ignored)).string(),
           "text/plain; charset=utf-8", response);
  return absl::OkStatus();
}

}  // namespace

void AddRoutes(const MatchManager& manager, const Path& output_directory, httplib::Server& server) {
  server.Get("/", [page = RenderLivePage()](const Request&, Response& response) {
    SendText(page, "text/html; charset=utf-8", response);
  });
  server.Get("/healthz",
             [](const Request&, Response& response) { SendText("ok\n", "text/plain", response); });
  server.Get("/metrics", [&](const Request&, Response& response) {
    SendText(manager.FormatMetrics(), "text/plain; version=0.0.4", response);
  });

  const auto is_viewer = [&manager](std::string_view header) {
    return manager.access().IsViewer(header);
  };
  server.Get("/api/matches",
             RequireAuthorization(is_viewer, [&](const Request&, Response& response) {
               return SendJson(manager.List(), response);
             }));
  server.Get("/api/folder", RequireAuthorization(
                                is_viewer, [output_directory](const Request&, Response& response) {
                                  return SendDirectoryPath(output_directory, response);
                                }));
  const auto add_match_route = [&](const std::string& suffix, auto send) {
    server.Get(R"(/api/matches/([\w-]{1,64}))" + suffix,
               RequireAuthorization(
                   is_viewer, [&manager, send](const Request& request, Response& response) {
                     const auto match = manager.Find(request.matches[1]);
                     return match.ok() ? send(*match, request, response) : match.status();
                   }));
  };
  add_match_route("", [](const auto& match, const Request&, Response& response) {
    return SendJson(match.status, response);
  });
  add_match_route("/folder", [](const auto& match, const Request&, Response& response) {
    return SendDirectoryPath(match.directory, response);
  });
  add_match_route("/view", SendView);
  add_match_route("/incidents", SendIncidents);
  add_match_route(
      R"(/files/(report\.html|summary\.json|spec\.yaml|metrics\.csv|final\.csv|journal\.bin|transcripts\.jsonl))",
      SendFile);
}

}  // namespace hannan
