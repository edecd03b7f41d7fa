#include <iostream>

#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/server_options.h"
#include "common/text.h"
#include "server/engine/plan/sizes.h"
#include "server/engine/spec/yaml.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {

class ServeCommand final : public Command {
 public:
  Usage GetUsage() override {
    std::vector<Option> options = match_options_.GetOptions(
        {{"--stay", &keep_serving_,
          "Keep serving the live page after SPEC's match ends, or if it has already ended"},
         {"--class", &class_spec_path_,
          "Without SPEC: a spec with `human` seats. One link then seats everyone who opens it, in "
          "as many matches as it takes"}});
    options[0].required = false;
    options[0].help = "The one match to play. Without it the server stays up for `hannan create`";
    options[1].help = "The output directory. Unfinished matches there are resumed";
    return {"serve",
            "Referee agents that connect: in one match, or in many",
            server_options_.GetOptions(options),
            {"hannan serve examples/prisoners_dilemma.yaml --out results/pd",
             "hannan serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --out "
             "matches"}};
  }

  absl::Status Run() override {
    HANNAN_ASSIGN_OR_RETURN(ServiceHost::Options options, server_options_.CreateHostOptions());
    if (match_options_.has_spec() && !class_spec_path_.empty()) {
      return Invalid("--class is for a server of many matches; leave out SPEC");
    }
    return match_options_.has_spec() ? ServeSingleMatch(std::move(options))
                                     : ServeMultipleMatches(std::move(options));
  }

 private:
  absl::Status ServeSingleMatch(ServiceHost::Options options) {
    HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, match_options_.LoadResumablePlan({.open = true}));
    HANNAN_RETURN_IF_ERROR(CheckMessageSizes(*plan));
    const Path output_directory = match_options_.GetOutputDirectory();
    const bool token_optional = options.match_manager.open_seats;
    MatchResult result;
    options.match_manager.on_end = [&](const Session& session) {
      result = {session.summary(), session.outcome()};
    };
    options.server.max_message_bytes = GetMaxMessageBytes(*plan);
    const Path token_directory = server_options_.GetTokenDirectory(output_directory);
    HANNAN_ASSIGN_OR_RETURN(AccessControl access, AccessControl::Load(token_directory));
    HANNAN_ASSIGN_OR_RETURN(const auto host,
                            ServiceHost::Start(std::move(options), std::move(access)));
    if (const auto summary = LoadSummaryIfComplete(output_directory); keep_serving_ && summary) {
      HANNAN_RETURN_IF_ERROR(CheckSameMatch(*plan, output_directory));
      host->match_manager().AddEndedMatch(MakeMatchStatus(match_options_.GetMatchName(), *summary),
                                          output_directory);
      host->Run(absl::OkStatus, [] { return false; });
      return FinishMatch(*host, {*summary, absl::OkStatus()}, false);
    }
    HANNAN_ASSIGN_OR_RETURN(
        const v1::CreateReply reply,
        host->match_manager().Open(match_options_.GetMatchName(), plan, output_directory));
    HANNAN_RETURN_IF_ERROR(WriteSeatTokens(reply, token_directory));
    server_options_.PrintAddresses(*host, output_directory);
    match_options_.PrintStartInfo(reply, host->match_manager().Find(reply.name())->status);
    if (plan->has_human_seats()) PrintTeacherUrl(*host);
    PrintHumanSeatUrls(*host, *plan, reply);
    std::vector<int> agent_seats = plan->remote_seats();
    std::erase_if(agent_seats, [&](int seat) { return plan->seat(seat).human; });
    if (!agent_seats.empty() || !plan->has_human_seats()) {
      const Path token_path =
          token_directory / absl::StrCat("seat-", agent_seats.empty() ? 0 : agent_seats[0]);
      PrintLine("Waiting for {}, such as: hannan agent {}{}",
                FormatCount(std::ssize(agent_seats), "agent"), FormatConnectionFlags(*host),
                token_optional ? "" : " --token-file " + token_path.string());
    }
    ProgressBar bar(plan->rounds(), "round");
    host->Run(
        [&] {
          ShowProgress(host->match_manager().Find(reply.name())->status, bar);
          return absl::OkStatus();
        },
        [] { return false; });
    bar.Clear();
    return FinishMatch(*host, result, plan->journalled());
  }

  absl::Status FinishMatch(const ServiceHost& host, const MatchResult& result, bool resumable) {
    absl::Status outcome = match_options_.PrintResults(result, resumable);
    if (!keep_serving_ || GetCaughtSignal() != 0) return outcome;
    if (!outcome.ok()) std::cerr << outcome.message() << '\n';
    ServePageUntilSignal(host);
    return outcome;
  }

  absl::Status ServeMultipleMatches(ServiceHost::Options options) {
    std::optional<v1::CreateRequest> class_request;
    if (!class_spec_path_.empty()) {
      HANNAN_ASSIGN_OR_RETURN(class_request, LoadClassRequest());
    } else if (match_options_.has_overrides()) {
      return Invalid("--set has no spec to change; give a SPEC or --class, or leave it out");
    }
    HANNAN_ASSIGN_OR_RETURN(const Path output_directory, match_options_.GetMultiMatchDirectory());
    HANNAN_ASSIGN_OR_RETURN(const File lock, LockDirectory(output_directory));
    options.match_manager.directory = output_directory;
    const Path token_directory = server_options_.GetTokenDirectory(output_directory);
    HANNAN_ASSIGN_OR_RETURN(AccessControl access, AccessControl::Load(token_directory));
    HANNAN_ASSIGN_OR_RETURN(const auto host,
                            ServiceHost::Start(std::move(options), std::move(access)));
    ResumeMatches(output_directory, GetBuiltInLearnerFactory(), host->match_manager());
    server_options_.PrintAddresses(*host, output_directory);
    PrintTeacherUrl(*host);
    if (class_request) {
      host->human_seats().EnableClassLink(*std::move(class_request));
      PrintLine("The class's link: {}{}", host->url(),
                host->human_seats().GetInvitations(nullptr).everyone());
      WarnIfLoopbackOnly(*host);
    }
    PrintLine("Start a match with: hannan create SPEC {} --token-file {}",
              FormatConnectionFlags(*host), (token_directory / "operator").string());
    host->Run(absl::OkStatus, [] { return true; });
    return absl::OkStatus();
  }

  // Loads the --class spec. Each match generates its own seed, unless the spec sets one.
  absl::StatusOr<v1::CreateRequest> LoadClassRequest() const {
    HANNAN_ASSIGN_OR_RETURN(SpecFile source, match_options_.LoadSource(class_spec_path_));
    HANNAN_RETURN_IF_ERROR(CheckNoCommands(source));
    HANNAN_ASSIGN_OR_RETURN(
        const PlanPtr plan,
        Plan::Create(source, GetBuiltInLearnerFactory(), {.host_learners = true, .open = true}));
    const auto is_human = [&](int seat) { return plan->seat(seat).human; };
    if (!plan->has_human_seats() || plan->has_mechanism() ||
        !std::ranges::all_of(plan->remote_seats(), is_human)) {
      return Invalid("--class ", class_spec_path_,
                     ": needs a built-in game, a seat with `human: true`, and no `external` one");
    }
    v1::Spec spec = plan->spec();
    if (!source.spec.has_seed()) spec.clear_seed();
    v1::CreateRequest request;
    request.set_spec_yaml(WriteYaml(spec));
    for (auto& [name, file] : source.files) {
      (*request.mutable_files())[name] = std::move(file.content);
    }
    return request;
  }

  static absl::Status WriteSeatTokens(const v1::CreateReply& reply, const Path& directory) {
    for (const auto& [seat, token] : reply.seat_tokens()) {
      HANNAN_RETURN_IF_ERROR(
          ReplaceFile(directory / absl::StrCat("seat-", seat), token + "\n", 0600));
    }
    if (reply.mechanism_token().empty()) return absl::OkStatus();
    return ReplaceFile(directory / "mechanism", reply.mechanism_token() + "\n", 0600);
  }

  bool keep_serving_ = false;
  std::string class_spec_path_;
  MatchOptions match_options_;
  ServerOptions server_options_;
};

}  // namespace

std::unique_ptr<Command> NewServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace hannan
