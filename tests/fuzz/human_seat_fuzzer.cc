// Passes HTTP requests to the routes of human seats, without a socket. No handler may throw, no
// response may contain a seat's key, and every match must be able to stop.
//
// The first byte selects the spec, and the requests follow, each ended by a line of "--". In them
// $0 and $1 stand for the seats' link tokens, $C for the class's token, $T for the teacher's and $P
// for the last token that pairing returned. $K and $L are the header lines of two browsers' keys. A
// request of "+" advances the clock.
#include <httplib.h>

#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "server/service/web/play_route.h"
#include "server/service/web/seat_routes.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_executor.h"

namespace hannan {
namespace {

// Runs posted tasks immediately, because a request handler blocks until its task has run.
class ImmediateExecutor final : public Executor {
 public:
  TimePoint Now() const override { return executor_.Now(); }
  void Post(Task task) override {
    executor_.Post(std::move(task));
    if (std::exchange(running_, true)) return;
    executor_.RunAll();
    running_ = false;
  }
  void Offload(Task work, Task on_done) override {
    executor_.Offload(std::move(work), std::move(on_done));
  }
  void AdvanceClock(double seconds) { executor_.AdvanceClock(seconds); }

 private:
  FakeExecutor executor_;
  bool running_ = false;
};

struct InMemoryStream final : httplib::Stream {
  explicit InMemoryStream(const std::string& text) : request(text) {}
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override {
    return request.read(bytes, static_cast<std::streamsize>(size)).gcount();
  }
  ssize_t write(const char* bytes, size_t size) override {
    response.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

  std::istringstream request;
  std::string response;
};

struct SocketlessServer final : httplib::Server {
  SocketlessServer() {
    svr_sock_ = std::numeric_limits<socket_t>::max();  // httplib sends no body otherwise.
    set_exception_handler([](const auto&, auto&, const std::exception_ptr&) { std::abort(); });
  }
  std::string HandleRequest(const std::string& request) {
    InMemoryStream stream(request);
    bool closed = false;
    process_request(stream, true, closed, nullptr);
    return stream.response;
  }
};

std::string SelectSpec(std::uint8_t choice) {
  static const std::string human_players = ", players: [{count: 2, human: true}]";
  static const std::string specs[] = {
      "game: shapley" + human_players,
      "game: shapley, players: [{human: true}, {hosted: true}], action_error: 0.2",
      "game: shapley, deadlines: {on_fault: random, round_seconds: 9, forfeit_after: 2}" +
          human_players,
      "game: {classic: shapley, mixed: true}, feedback: {delay: {max: 2}}" + human_players,
      kPrivateValuesGame + human_players,
      kBudgetsGame + human_players,
      kObservedStatesGame + human_players,
      "game: shapley, players: [{human: true}, {external: true}]"};
  return "{rounds: 3, seed: 1, report: false, " + specs[choice % std::size(specs)] + "}";
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string script = BytesToString(data + 1, size - 1);
  const TemporaryDirectory directory;
  ImmediateExecutor executor;
  MatchManager match_manager({.directory = directory.path, .learners = GetBuiltInLearnerFactory()},
                             AccessControl("secret"), executor);
  HttpPlayService play_service(
      {.admit = std::bind_front(&MatchManager::Admit, &match_manager), .long_poll_timeout = {}},
      executor);
  HumanSeatManager human_seat_manager(match_manager, play_service);
  SocketlessServer server;
  AddSeatRoutes(match_manager, human_seat_manager, server);
  AddPlayRoute(play_service, human_seat_manager, server);

  v1::CreateRequest match;
  match.set_spec_yaml(SelectSpec(data[0]));
  auto tokens = match_manager.Create(match).value().seat_tokens();
  human_seat_manager.EnableClassLink(match);
  const PlanPtr plan = CreatePlanOrDie(match.spec_yaml());
  const std::string key_header = "Hannan-Browser-Key: " + std::string(32, '0');
  std::string paired_token;
  for (const absl::string_view request : absl::StrSplit(script, "--\n")) {
    if (request == "+\n") executor.AdvanceClock(10);
    executor.Post([&] { match_manager.Tick(); });
    const std::string response = server.HandleRequest(
        absl::StrReplaceAll(request, {{"\n", "\r\n"},
                                      {"$0", HumanSeatManager::DeriveLinkToken(tokens[0])},
                                      {"$1", HumanSeatManager::DeriveLinkToken(tokens[1])},
                                      {"$K", key_header + "k"},
                                      {"$L", key_header + "l"},
                                      {"$C", human_seat_manager.GetClassToken()},
                                      {"$T", match_manager.access().GetTeacherToken()},
                                      {"$P", paired_token}}));
    if (const std::size_t body = response.find("\r\n\r\nclass-"); body != std::string::npos) {
      paired_token = response.substr(body + 4);
    }
    for (int seat = 0; seat < plan->seat_count(); ++seat) {
      const std::string key = absl::StrCat(plan->seat_key(seat));
      Require(!absl::StrContains(response, key) || absl::StrContains(script, key));
    }
  }
  executor.Post([&] { match_manager.Close(absl::CancelledError("stop")); });
  Require(match_manager.idle());
  return 0;
}

}  // namespace hannan
