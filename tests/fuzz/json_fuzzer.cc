// Decodes an agent's JSON answer. The first byte selects the seat. An accepted action must have the
// seat's shape, and must decode to the same action after the encoder has written it in a feedback.
#include "common/json/decoder.h"
#include "common/json/encoder.h"
#include "common/text.h"
#include "common/wire.h"
#include "tests/fuzz/fuzz.h"

namespace hannan {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const ActionSet set = data[0] % 2 == 0 ? ActionSet::Finite(3) : ActionSet::Box({0, 0}, {1, 1});
  const int replica_count = data[0] % 4 < 2 ? 2 : 1;
  v1::ServerMessage message;
  ToWire(Seat{.actions = set, .rounds = 2, .replicas = {0, replica_count}},
         *message.mutable_seat());
  JsonEncoder encoder;
  encoder.Encode(message);

  const auto answer = ParseJsonAnswer(BytesToString(data + 1, size - 1));
  v1::Action action;
  const absl::Status status =
      answer.ok() ? DecodeJsonAction(*answer, encoder.seat(), 1, action) : answer.status();
  Require(IsUtf8(std::string(status.message())));
  if (!status.ok()) return 0;
  Actions actions(set, replica_count);
  Require(action.indices_size() == actions.indices.size() &&
          action.points_size() == actions.points.size());
  if (!FromWire(action, set, actions).ok()) return 0;

  action.clear_report();
  encoder.SetAction(action);
  message.mutable_feedback()->set_round(1);
  const std::string feedback = encoder.Encode(message);
  const std::size_t start = feedback.find(R"("action")");
  const std::size_t end = feedback.find(R"(,"values")");
  v1::Action decoded;
  Require(DecodeJsonAction(ParseJsonAnswer("{" + feedback.substr(start, end - start) + "}").value(),
                           encoder.seat(), 1, decoded)
              .ok());
  Require(decoded.SerializeAsString() == action.SerializeAsString());
  return 0;
}

}  // namespace hannan
