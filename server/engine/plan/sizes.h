#pragma once

#include "server/engine/plan/plan.h"

namespace hannan {

// Estimates and limits of a match's memory and message sizes.

// Excludes the extra memory that particular learners and metrics declare.
double EstimateSeatBytesPerReplica(const Game& game, const std::vector<SeatPlan>& seats);
// Fails if a player has too many pairs of context level and action. Call it before allocating them.
absl::Status CheckContextSizes(const Plan& plan);
// Returns the size of the game's payoff tables.
double CountTableBytes(const Game& game);

// Returns a trace's initial capacity in rounds. With `stop`, it grows as rounds are played.
int GetInitialTraceRounds(const Plan& plan);
// Returns the size of the trace at that capacity.
double GetTraceBytesPerReplica(const Plan& plan);
// Fails if the trace does not fit in memory beside the rest of the match.
absl::Status CheckTrace(const Plan& plan);
// Fails if `replicas` do not fit in memory. The error gives the number that would.
absl::Status CheckMemory(double fixed_bytes, double bytes_per_replica, Index replicas);

// Fails if some seat's actions or feedback would not fit in one message.
absl::Status CheckMessageSizes(const Plan& plan);
// Returns the receive limit for a server that plays only this plan.
int GetMaxMessageBytes(const Plan& plan);

}  // namespace hannan
