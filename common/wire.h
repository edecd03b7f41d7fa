#pragma once

#include "absl/status/statusor.h"
#include "common/player.h"
#include "hannan/v1/play.pb.h"

// Conversions between the engine's types and the agent protocol's. Writing into a message or batch
// that already has the shape allocates nothing.
namespace hannan {

void ToWire(const ActionSet& set, v1::ActionSet& out);
absl::StatusOr<ActionSet> FromWire(const v1::ActionSet& set);

void ToWire(const ContextForm& form, v1::ContextForm& out);
absl::StatusOr<ContextForm> FromWire(const v1::ContextForm& form);
void ToWire(const Context& context, v1::Context& out);
absl::Status FromWire(const v1::Context& context, const ContextForm& form, Context& out);

void ToWire(const Seat& seat, v1::Seat& out);
absl::StatusOr<Seat> FromWire(const v1::Seat& seat);

void ToWire(int round, const Actions& actions, v1::Action& out);
// Returns InvalidArgumentError, and leaves `out` unspecified, unless every action is in `set`.
absl::Status FromWire(const v1::Action& action, const ActionSet& set, Actions& out);

// Omits the self-report, which is recorded in the results but not revealed to others.
void ToWireWithoutReport(int round, const Actions& actions, v1::Action& out);

// Does not modify `out.substitute`.
void ToWire(const Feedback& feedback, v1::Feedback& out);

// Decodes one seat's Feedback messages, and owns the arrays that the result points to.
class FeedbackReader {
 public:
  explicit FeedbackReader(const Seat& seat);
  // The result is valid until the next call. `seat` must outlive the reader.
  absl::StatusOr<Feedback> Read(const v1::Feedback& feedback, bool own_action);

 private:
  const Seat& seat_;
  Batch values_;
  IndexBatch source_rounds_;
  std::vector<Actions> profile_;
};

inline bool HasOnlyTranscript(const v1::AgentMessage& message) {
  return message.kind_case() == v1::AgentMessage::KIND_NOT_SET && !message.transcript().empty();
}

// Returns the name of the learner's rule in a spec, such as "hedge".
std::string GetLearnerName(const v1::Learner& learner);

template <class T>
void ToWire(const BasicBatch<T>& batch, google::protobuf::RepeatedField<T>& out) {
  out.Clear();
  out.Reserve(static_cast<int>(batch.size()));
  std::copy_n(batch.data(), batch.size(), out.AddNAlreadyReserved(static_cast<int>(batch.size())));
}

absl::Status LengthMismatchError(const char* field, Index length, Index rows, Index replicas);

// Returns InvalidArgumentError unless `values` has the size of `out`.
template <class T>
absl::Status FromWire(const char* field, const google::protobuf::RepeatedField<T>& values,
                      BasicBatch<T>& out) {
  if (values.size() != out.size()) {
    return LengthMismatchError(field, values.size(), out.rows(), out.replicas());
  }
  std::copy_n(values.data(), out.size(), out.data());
  return absl::OkStatus();
}

}  // namespace hannan
