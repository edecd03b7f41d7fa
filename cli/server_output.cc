#include "cli/server_output.h"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/print.h"
#include "server/engine/base/json.h"
#include "server/service/loop/signals.h"

namespace hannan {

void ShowProgress(const v1::MatchStatus& status, ProgressBar& bar) {
  std::vector<int> awaited_seats;
  for (int i = 0; i < status.seats_size(); ++i) {
    if (status.seats(i).awaited()) awaited_seats.push_back(i);
  }
  bar.Update(status.rounds_played(),
             awaited_seats.empty() ? "" : "waiting for seat " + absl::StrJoin(awaited_seats, ", "));
}

void WriteLog(v1::LogEntry entry) {
  entry.set_time(absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
  static const char* const kEraseLine = isatty(STDERR_FILENO) == 1 ? "\r\033[K" : "";
  std::cerr << absl::StrCat(kEraseLine, ToJson(entry, false), "\n");
}

std::string FormatConnectionFlags(const ServiceHost& host) {
  return absl::StrCat("--server ", host.GetPublicAddress(),
                      host.IsPublicAddressEncrypted() ? " --tls-ca system" : "");
}

void PrintTeacherUrl(const ServiceHost& host) {
  PrintLine("Teacher's page, with the links to free seats: {}", host.GetTeacherUrl());
}

void WarnIfLoopbackOnly(const ServiceHost& host) {
  if (host.has_public_url() || !IsLoopback(host.url().substr(host.url().rfind('/') + 1))) return;
  PrintLine(
      "Only this machine can open these links. For phones, use `hannan serve` with --http "
      "0.0.0.0:8080, and TLS or --plaintext. In a container, also set HANNAN_PUBLIC_HOST");
}

void PrintHumanSeatUrls(const ServiceHost& host, const Plan& plan, const v1::CreateReply& reply) {
  for (const int seat : plan.remote_seats()) {
    if (!plan.seat(seat).human) continue;
    PrintLine("To play seat {}, open {}{}", seat, host.url(),
              HumanSeatManager::GetSeatUrlPath(reply.seat_tokens().at(seat)));
  }
  if (plan.has_human_seats()) WarnIfLoopbackOnly(host);
}

void ServePageUntilSignal(const ServiceHost& host) {
  PrintLine("The page stays up until Ctrl-C: {}", host.GetViewerUrl());
  while (GetCaughtSignal() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace hannan
