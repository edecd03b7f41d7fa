#pragma once

#include "absl/status/status.h"

namespace hannan {

// Makes the first SIGINT, SIGTERM or SIGHUP only set a flag, so that results can be saved. A second
// signal of the same kind terminates the process.
void InstallSignalHandlers();

// Returns the last signal caught, or 0 if there was none.
int GetCaughtSignal();

// Returns CancelledError once a signal has been caught.
absl::Status CheckSignals();

}  // namespace hannan
