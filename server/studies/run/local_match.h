#pragma once

#include "server/service/host/service_host.h"
#include "server/studies/process/child_process.h"

namespace hannan {

// Serves one match, and starts a child process for each seat or mechanism that has a program.
class LocalMatch {
 public:
  struct Options {
    std::string name;
    Path output_directory;   // An unfinished match there is resumed.
    Path working_directory;  // For the commands. Default: the spec's directory.
    bool serve_page = false;
    IncidentLog::Logger log;
  };

  static absl::StatusOr<std::unique_ptr<LocalMatch>> Start(PlanPtr plan, const Options& options);

  const ServiceHost& host() const { return *host_; }
  const v1::CreateReply& create_reply() const { return create_reply_; }
  v1::MatchStatus GetStatus() const {
    return host_->match_manager().Find(create_reply_.name())->status;
  }
  // The tokens that the user must pass to external programs, by seat number or "mechanism".
  const std::vector<std::pair<std::string, std::string>>& external_tokens() const {
    return external_tokens_;
  }

  // Serves until the match ends, and then waits for the agents to exit. Calls `on_progress` 20
  // times a second.
  MatchResult Play(const std::function<void(const v1::MatchStatus&)>& on_progress);

 private:
  explicit LocalMatch(PlanPtr plan) : plan_(std::move(plan)), children_(plan_->seat_count() + 1) {}
  absl::Status StartChildren(const Options& options, const std::string& socket);
  // Returns AbortedError if a child process that the match requires has exited.
  absl::Status CheckChildrenAlive(const v1::MatchStatus& status) const;

  PlanPtr plan_;
  MatchResult result_;
  std::unique_ptr<ServiceHost> host_;
  v1::CreateReply create_reply_;
  std::vector<std::unique_ptr<ChildProcess>> children_;  // By seat, then the mechanism; or null.
  std::vector<std::pair<std::string, std::string>> external_tokens_;
};

}  // namespace hannan
