#pragma once

#include <cstddef>
#include <cstdint>

// Size limits, documented in docs/limits.md.
namespace hannan::limits {

inline constexpr int kMaxPlayers = 10'000'000;
inline constexpr int kMaxSeats = 10'000;  // A group of players has one seat.
inline constexpr std::int64_t kMaxEdges = 500'000'000;
inline constexpr int kMaxActions = 1'000'000;
inline constexpr int kMaxReplicas = 10'000'000;
inline constexpr int kMaxRounds = 2'000'000'000;
inline constexpr int kMaxHumanRounds = 10'000;
inline constexpr int kMaxLevels = 10'000;  // Levels of a finite context.
inline constexpr int kMaxContextNames = 1000;
inline constexpr int kMaxStates = 100;
inline constexpr int kMaxDelay = 10'000;
inline constexpr int kMaxRecordedRounds = 2000;
inline constexpr int kMaxMessageBytes = 64 << 20;
inline constexpr int kMaxInstructionBytes = 1 << 16;
inline constexpr int kMaxRevealedValues = 100'000;  // Payoffs in a table, or other players' labels.
inline constexpr int kMaxRulesBytes = 8 << 20;      // The text and the parameters together.
inline constexpr int kMaxTranscriptEntryBytes = 1 << 20;
inline constexpr int kMaxTranscriptBytes = 1 << 30;     // Per seat.
inline constexpr std::size_t kMaxJsonBytes = 64 << 20;  // An agent's line or request body.

// Bounds every payoff and parameter, so that their products, summed over a match, stay finite.
inline constexpr double kMaxMagnitude = 1e30;

inline constexpr int kMaxScheduledMatches = 100'000;  // In a sweep or a tournament.
inline constexpr int kMaxEntrants = 500;
inline constexpr int kMaxMatchesPerEntrant = 16;  // Concurrent matches.
inline constexpr int kMaxActiveMatches = 256;     // Per server.
inline constexpr int kMaxUnjoinedStreams = 256;
inline constexpr int kMaxJoinSeconds = 10;
inline constexpr int kMaxStreamsPerConnection = 1024;
inline constexpr int kMaxOperatorCalls = 128;
inline constexpr std::size_t kMaxHttpConnections = 1024;
inline constexpr std::int64_t kMaxNetworkBufferBytes = std::int64_t{2} << 30;

inline constexpr std::int64_t kMaxSpecBytes = 4 << 20;
inline constexpr int kMaxSpecDepth = 32;
inline constexpr int kMaxSpecNodes = 1'000'000;  // After aliases are expanded.
inline constexpr std::int64_t kMaxGameFileBytes = std::int64_t{1} << 30;
inline constexpr std::int64_t kMaxTablePayoffs = 1 << 27;

}  // namespace hannan::limits
