#include "common/json/encoder.h"

#include <algorithm>
#include <array>

#include "common/json/writer.h"

namespace hannan {
namespace {

// The fields of Seat that `start` omits. They belong to the gRPC stream or to the built-in agent.
constexpr std::array<int, 6> kOmittedSeatFields = {
    v1::Seat::kLearnerFieldNumber,    v1::Seat::kReportRoundsFieldNumber,
    v1::Seat::kNextRoundFieldNumber,  v1::Seat::kCatchingUpFieldNumber,
    v1::Seat::kMemberKeysFieldNumber, v1::Seat::kTranscriptLengthFieldNumber};

// Returns an object with "type", the members that `write_members` writes, and any `details`.
template <class WriteMembers>
std::string FormatJsonMessage(const char* type, const WriteMembers& write_members,
                              const google::protobuf::Message* details = nullptr) {
  rapidjson::StringBuffer buffer;
  JsonWriter writer(buffer);
  writer.StartObject();
  writer.Key("type");
  writer.String(type);
  write_members(writer);
  if (details != nullptr) {
    writer.Key("details");
    writer.StartObject();
    WriteJsonFields(*details, writer);
    writer.EndObject();
  }
  writer.EndObject();
  return {buffer.GetString(), buffer.GetSize()};
}

template <class T>
void WriteList(const google::protobuf::RepeatedField<T>& values, JsonWriter& writer) {
  writer.StartArray();
  for (const T value : values) {
    if constexpr (std::is_integral_v<T>) {
      writer.Int(value);
    } else {
      WriteJsonNumber(value, writer);
    }
  }
  writer.EndArray();
}

// Transposes `values`, which are [component][replica], into one array for each replica.
void WriteRows(const google::protobuf::RepeatedField<double>& values, int replica_count,
               JsonWriter& writer) {
  const int component_count = values.size() / std::max(replica_count, 1);
  writer.StartArray();
  for (int replica = 0; replica < replica_count; ++replica) {
    writer.StartArray();
    for (int k = 0; k < component_count; ++k) {
      WriteJsonNumber(values[k * replica_count + replica], writer);
    }
    writer.EndArray();
  }
  writer.EndArray();
}

void WriteAction(const v1::Action& action, int replica_count, JsonWriter& writer) {
  if (action.points().empty()) return WriteList(action.indices(), writer);
  WriteRows(action.points(), replica_count, writer);
}

void WriteContext(const char* values_key, const char* levels_key, const v1::Context& context,
                  int replica_count, JsonWriter& writer) {
  if (context.values().empty()) return;
  writer.Key(values_key);
  WriteRows(context.values(), replica_count, writer);
  if (context.indices().empty()) return;
  writer.Key(levels_key);
  WriteList(context.indices(), writer);
}

void WriteFlag(const char* key, bool is_set, JsonWriter& writer) {
  if (!is_set) return;
  writer.Key(key);
  writer.Bool(true);
}

// Writes every field that is set, so that a new field of Seat needs no code here.
void WriteSeat(const v1::Seat& seat, JsonWriter& writer) {
  writer.Key("player");
  writer.Int(seat.player());
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::Seat::GetReflection()->ListFields(seat, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->number() != v1::Seat::kPlayerFieldNumber &&
        !std::ranges::contains(kOmittedSeatFields, field->number())) {
      WriteJsonField(seat, *field, writer);
    }
  }
}

}  // namespace

std::string JsonEncoder::Encode(const v1::ServerMessage& message,
                                const google::protobuf::Message* details) {
  std::string text;
  switch (message.kind_case()) {
    case v1::ServerMessage::kSeat:
      seat_ = message.seat();
      text = FormatJsonMessage(
          "start", [this](JsonWriter& writer) { WriteSeat(seat_, writer); }, details);
      next_round_ = seat_.next_round();
      is_catching_up_ = seat_.catching_up();
      is_action_due_ = !is_catching_up_;
      break;
    case v1::ServerMessage::kFeedback:
      text = EncodeFeedback(message.feedback(), action_, context_, message.context());
      next_round_ = message.feedback().round() + 1;
      is_action_due_ = !message.feedback().last();
      break;
    case v1::ServerMessage::kRecap:
      next_round_ = message.recap().feedback().round() + 1;
      context_ = message.recap().next_context();
      return EncodeFeedback(message.recap().feedback(), message.recap().action(), message.context(),
                            context_);
    case v1::ServerMessage::kResume:
      next_round_ = message.resume().round();
      is_catching_up_ = false;
      is_action_due_ = true;
      break;
    case v1::ServerMessage::kEnd:
      is_catching_up_ = is_action_due_ = false;
      return FormatJsonMessage(
          "end", [&](JsonWriter& writer) { WriteJsonFields(message.end(), writer); }, details);
    default:
      return text;
  }
  is_action_due_ = is_action_due_ && next_round_ <= seat_.rounds();
  context_ = message.context();
  return text;
}

std::string JsonEncoder::EncodeAct() const {
  return FormatJsonMessage("act", [this](JsonWriter& writer) {
    writer.Key("round");
    writer.Int(next_round_);
    WriteContext("context", "level", context_, seat_.replicas(), writer);
    WriteFlag("report", std::ranges::binary_search(seat_.report_rounds(), next_round_), writer);
  });
}

void JsonEncoder::SetAction(const v1::Action& action) {
  action_ = action;
  is_action_due_ = false;
}

std::string JsonEncoder::EncodeFeedback(const v1::Feedback& feedback,
                                        const v1::Action& chosen_action, const v1::Context& context,
                                        const v1::Context& next_context) const {
  const int replica_count = seat_.replicas();
  return FormatJsonMessage("feedback", [&](JsonWriter& writer) {
    writer.Key("round");
    writer.Int(feedback.round());
    writer.Key("action");
    WriteAction(feedback.has_substitute() ? feedback.substitute() : chosen_action, replica_count,
                writer);
    writer.Key("values");
    if (seat_.feedback() == v1::FEEDBACK_KIND_BANDIT) {
      WriteList(feedback.values(), writer);
    } else {
      WriteRows(feedback.values(), replica_count, writer);
    }
    if (!feedback.source_rounds().empty()) {
      writer.Key("source_rounds");
      WriteList(feedback.source_rounds(), writer);
    }
    if (!feedback.profile().empty()) {
      writer.Key("profile");
      writer.StartArray();
      for (const v1::Action& action : feedback.profile()) {
        WriteAction(action, replica_count, writer);
      }
      writer.EndArray();
    }
    WriteContext("context", "level", context, replica_count, writer);
    if (feedback.round() < seat_.rounds()) {
      WriteContext("next_context", "next_level", next_context, replica_count, writer);
    }
    if (feedback.slipped()) {
      writer.Key("intended");
      WriteAction(chosen_action, replica_count, writer);
    }
    WriteFlag("substituted", feedback.has_substitute() && !feedback.slipped(), writer);
    WriteFlag("last", feedback.last(), writer);
  });
}

}  // namespace hannan
