// Prints the spec's schema with the comments of its .proto files, so the list cannot go stale.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"
#include "cli/embedded_files.h"
#include "cli/print.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

struct Topic {
  const char* name;
  const char* message;
  const char* heading;
};
constexpr Topic kTopics[] = {
    {"games", "hannan.v1.Game", "Games (under `game:`)"},
    {"learners", "hannan.v1.Learner",
     "Learners (under `learner:`; a schedule is {scale: s, power: p}, meaning s / t^p)"},
    {"noise", "hannan.v1.Noise", "Noise (under `feedback: {noise: ...}`)"},
    {"metrics", "hannan.v1.MetricGroup", "Metrics (in the list `metrics:`)"},
};

std::string FormatFieldType(const FieldDescriptor& field) {
  if (field.enum_type() != nullptr) {
    return absl::StrJoin(GetYamlEnumNames(*field.enum_type()), " | ");
  }
  if (const Descriptor* type = field.message_type()) {
    if (type->name() == "Schedule") return "schedule";
    if (type->name() == "Game") return "list of games";
    return type->name() == "ListValue" ? "nested lists" : "";
  }
  std::string element_type = "number";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) element_type = "text";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) element_type = "true | false";
  return field.is_repeated() ? "list of " + element_type + "s" : element_type;
}

template <class DescriptorType>
void PrintEntry(const std::string& name, const std::string& kind,
                const DescriptorType& descriptor) {
  constexpr std::size_t kNameColumnWidth = 26;
  google::protobuf::SourceLocation source;
  std::ignore = descriptor.GetSourceLocation(&source);
  const std::string description = (kind.empty() ? "" : "(" + kind + ") ") + source.leading_comments;
  std::string line = name;
  line.resize(std::max(kNameColumnWidth, line.size()), ' ');
  for (const auto word : absl::StrSplit(description, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    if (line.size() + word.size() >= 100) {
      PrintLine("{}", std::exchange(line, std::string(kNameColumnWidth, ' ')));
    }
    absl::StrAppend(&line, " ", word);
  }
  PrintLine("{}", line);
}

void PrintMembers(const Descriptor& type, const std::string& indent) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    PrintEntry(absl::StrCat(indent, field.name()), FormatFieldType(field), field);
    if (FormatFieldType(field).empty()) PrintMembers(*field.message_type(), indent + "    ");
  }
}

void PrintMembers(const google::protobuf::EnumDescriptor& type) {
  for (int i = 1; i < type.value_count(); ++i) {
    PrintEntry("  " + GetYamlEnumName(*type.value(i)), "", *type.value(i));
  }
}

class ListCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"list",
            "Show the built-in games, learners, noise and metrics, with their parameters",
            {{"TOPIC", &topic_, "games, learners, noise or metrics (default: all)"}},
            {"hannan list", "hannan list learners"}};
  }

  absl::Status Run() override {
    google::protobuf::FileDescriptorSet files;
    if (!files.ParseFromString(std::string(GetSpecSchema()))) {
      return Invalid("cannot parse the embedded spec schema");
    }
    google::protobuf::DescriptorPool pool;
    for (const auto& file : files.file()) pool.BuildFile(file);
    std::vector<std::string> topic_names;
    for (const Topic& topic : kTopics) {
      if (topic_names.emplace_back(topic.name) != topic_ && !topic_.empty()) continue;
      PrintLine("{}\n", topic.heading);
      if (const auto* values = pool.FindEnumTypeByName(topic.message)) {
        PrintMembers(*values);
      } else {
        PrintMembers(*pool.FindMessageTypeByName(topic.message), "  ");
      }
      PrintLine("");
    }
    if (topic_.empty() || std::ranges::contains(topic_names, topic_)) return absl::OkStatus();
    return Invalid("unknown topic ", QuoteText(topic_), ". ",
                   FormatSuggestion(topic_, topic_names));
  }

 private:
  std::string topic_;
};

}  // namespace

std::unique_ptr<Command> NewListCommand() { return std::make_unique<ListCommand>(); }

}  // namespace hannan
