#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "hannan/v1/results.pb.h"

namespace hannan {

// Enums that messages and files store as strings. Code uses only the enum values.

enum class IncidentKind : std::uint8_t {
  kJoined,
  kRejoined,
  kRestarted,
  kDisconnected,
  kLeft,
  kRejected,
  kStalled,
  kSubstituted,
  kForfeited,
  kFallback
};
enum class MatchState : std::uint8_t { kWaiting, kPlaying, kComplete, kIncomplete };
enum class SeatState : std::uint8_t { kHosted, kVacant, kConnected, kCatchingUp, kForfeited };
// Log events other than incidents.
enum class MatchEvent : std::uint8_t { kOpened, kWaiting, kEnded };
enum class EntrantState : std::uint8_t { kPlaying, kWaiting, kAbsent, kFinished };
// Classifies a failed command by the results that it has written.
enum class FailureKind : std::uint8_t { kRefused, kMatchStopped, kCellsFailed };

constexpr std::array<const char*, 10> GetEnumNames(IncidentKind /*type*/) {
  return {"joined",   "rejoined", "restarted",   "disconnected", "left",
          "rejected", "stalled",  "substituted", "forfeited",    "fallback"};
}
constexpr std::array<const char*, 4> GetEnumNames(MatchState /*type*/) {
  return {"waiting", "playing", "complete", "incomplete"};
}
constexpr std::array<const char*, 5> GetEnumNames(SeatState /*type*/) {
  return {"hosted", "vacant", "connected", "catching up", "forfeited"};
}
constexpr std::array<const char*, 3> GetEnumNames(MatchEvent /*type*/) {
  return {"opened", "waiting", "ended"};
}
constexpr std::array<const char*, 4> GetEnumNames(EntrantState /*type*/) {
  return {"playing", "waiting", "absent", "finished"};
}
constexpr std::array<const char*, 3> GetEnumNames(FailureKind /*type*/) {
  return {"refused", "match_stopped", "cells_failed"};
}

template <class Enum>
constexpr const char* GetEnumName(Enum value) {
  return GetEnumNames(value)[static_cast<int>(value)];
}

// Returns nullopt for an unknown `name`.
template <class Enum>
std::optional<Enum> ParseEnumName(std::string_view name) {
  constexpr auto kNames = GetEnumNames(Enum{});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames.begin());
}

template <class Enum>
bool IsEnumName(std::string_view name, Enum value) {
  return name == GetEnumName(value);
}

constexpr bool IsJoinIncident(IncidentKind kind) {
  return kind == IncidentKind::kJoined || kind == IncidentKind::kRejoined ||
         kind == IncidentKind::kRestarted;
}

inline bool IsComplete(const v1::Summary& summary) {
  return IsEnumName(summary.status(), MatchState::kComplete);
}

// `seat` is a PlayerSummary or a MatchStatus.Seat.
template <class Seat>
int CountIncidents(const Seat& seat, IncidentKind kind) {
  const auto found = seat.incidents().find(GetEnumName(kind));
  return found == seat.incidents().end() ? 0 : found->second;
}

inline constexpr char kFailurePayload[] = "hannan/failure";

inline absl::Status AttachFailureKind(FailureKind failure, absl::Status status) {
  status.SetPayload(kFailurePayload, absl::Cord(GetEnumName(failure)));
  return status;
}

inline FailureKind GetFailureKind(const absl::Status& status) {
  const std::string name(status.GetPayload(kFailurePayload).value_or(absl::Cord()));
  return ParseEnumName<FailureKind>(name).value_or(FailureKind::kRefused);
}

}  // namespace hannan
