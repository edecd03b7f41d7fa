#pragma once

#include "cli/progress_bar.h"
#include "server/service/host/service_host.h"

namespace hannan {

// Updates `bar` with the rounds played and the seats that the match is waiting for.
void ShowProgress(const v1::MatchStatus& status, ProgressBar& bar);

// Writes `entry` to standard error as a line of JSON. Thread-safe.
void WriteLog(v1::LogEntry entry);

// Prints the live page's URL and blocks until a signal is caught. Call after ServiceHost::Run.
void ServePageUntilSignal(const ServiceHost& host);

// Returns the options with which a `hannan` command on another machine connects to `host`.
std::string FormatConnectionFlags(const ServiceHost& host);

void PrintTeacherUrl(const ServiceHost& host);

// If the HTTP server is on loopback, prints how to make it reachable from other devices.
void WarnIfLoopbackOnly(const ServiceHost& host);

void PrintHumanSeatUrls(const ServiceHost& host, const Plan& plan, const v1::CreateReply& reply);

}  // namespace hannan
