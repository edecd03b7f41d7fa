#include "server/engine/match/theorem_scope.h"

#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"

namespace hannan {
namespace {

using google::protobuf::Message;

// For each message type, the fields that leave play as the papers define it, or whose values
// theorems.cc checks. Any field of a type that is not listed is allowed.
const std::map<std::string, std::set<std::string>> kAllowedFields = {
    {"Spec",
     {"version", "game", "feedback", "players", "rounds", "replicas", "seed", "metrics", "target",
      "record_every", "deadlines", "journal", "report", "trace", "stop", "instructions"}},
    {"Stop", {"chance", "after"}},
    {"PlayerSpec",
     {"count", "learner", "command", "feedback", "hosted", "external", "start", "human", "group",
      "protocol"}},
    {"Start", {"array", "values", "each", "uniform"}},
    {"FeedbackSpec",
     {"kind", "noise", "delay", "loss", "update_every", "reveal_actions", "reveal_game"}},
    {"Noise", {"none", "gaussian", "uniform", "laplace", "lognormal", "student_t"}},
    {"Game",
     {"file", "normal_form", "cournot", "kelly", "classic", "random", "congestion", "mechanism",
      "pricing", "auction", "routing", "states", "network", "population", "mixed", "column_file"}},
    {"Hedge", {"step", "initial_scores"}},
    {"MirrorDescent", {"step", "radius", "regularizer"}}};

std::optional<std::string> FindDisallowedField(const Message& message) {
  const auto allowed = kAllowedFields.find(std::string(message.GetDescriptor()->name()));
  const auto& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    std::string name(field->name());
    if (allowed != kAllowedFields.end() && !allowed->second.contains(name)) return name;
    const auto* type = field->message_type();
    if (type == nullptr || type->file()->package() != "hannan.v1") continue;
    for (int i = 0; i < (field->is_repeated() ? reflection.FieldSize(message, field) : 1); ++i) {
      const auto path = FindDisallowedField(field->is_repeated()
                                                ? reflection.GetRepeatedMessage(message, field, i)
                                                : reflection.GetMessage(message, field));
      if (path) return absl::StrCat(name, ".", *path);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindFieldOutsideTheorems(const v1::Spec& spec) {
  return FindDisallowedField(spec);
}

}  // namespace hannan
