#pragma once

#include "common/wire.h"
#include "server/engine/match/round_driver.h"

namespace hannan {

// Writes the seat's feedback in the driver's last round, with the action that was played if it may
// differ from the agent's. `is_substituted` means that the server acted for the seat.
inline void WriteFeedback(const RoundDriver& driver, int seat, bool is_substituted,
                          v1::Feedback& out) {
  ToWire(driver.feedback(seat), out);
  out.clear_substitute();
  out.set_slipped(!is_substituted && driver.plan().HasActionErrors(seat));
  if (!is_substituted && !out.slipped()) return;
  ToWireWithoutReport(driver.rounds_played(), driver.round().actions[seat],
                      *out.mutable_substitute());
}

// Writes the seat's context for the next round, or clears it if there is none.
inline void WriteNextContext(const RoundDriver& driver, int seat, v1::ServerMessage& out) {
  const Context* context = driver.next_context(seat);
  context == nullptr ? out.clear_context() : ToWire(*context, *out.mutable_context());
}

}  // namespace hannan
