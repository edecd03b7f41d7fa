#include <google/protobuf/struct.pb.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/batch.h"
#include "common/limits.h"
#include "common/text.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/spec/yaml.h"
#include "server/engine/spec/yaml_document.h"
#include "server/engine/spec/yaml_scalar.h"

namespace hannan {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::ListValue;
using google::protobuf::Message;

std::vector<std::string> GetFieldNames(const Descriptor& type) {
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) names.emplace_back(type.field(i)->name());
  return names;
}

// Returns the bare names that select this field of a oneof.
std::vector<std::string> GetShorthandNames(const FieldDescriptor& field) {
  if (field.enum_type() != nullptr) return GetYamlEnumNames(*field.enum_type());
  if (field.message_type() != nullptr) return {std::string(field.name())};
  return {};
}

absl::StatusOr<const FieldDescriptor*> FindField(const Descriptor& type, const std::string& name) {
  if (const FieldDescriptor* field = type.FindFieldByName(name)) return field;
  if (name.contains(':')) return Invalid("put a space after the colon");
  return Invalid("unknown field ", QuoteText(name), ". ",
                 FormatSuggestion(name, GetFieldNames(type)));
}

std::string JoinFieldPath(const std::string& path, const std::string& name) {
  return path.empty() ? name : absl::StrCat(path, ".", name);
}

// Reads one YAML document. Errors carry a field path for FieldOrigins::AnnotateError.
class YamlReader {
 public:
  // A field's location is `source_name`, followed by ":line" if `show_line_numbers` is set.
  YamlReader(std::string source_name, bool show_line_numbers, FieldOrigins& origins)
      : source_name_(std::move(source_name)),
        show_line_numbers_(show_line_numbers),
        origins_(origins) {}

  absl::StatusOr<YAML::Node> Parse(const std::string& text) {
    // The parser spends hundreds of bytes on each bracket and comma before any limit can apply.
    if (std::ranges::count_if(text, [](char c) { return c == '[' || c == ','; }) >
        limits::kMaxSpecNodes) {
      return Invalid(source_name_, ": exceeds the limit of ",
                     FormatCount(limits::kMaxSpecNodes, "value"), "; put a large game in a file");
    }
    try {
      if (const auto second_document = FindSecondDocument(text)) {
        return Invalid(FormatLocation(*second_document),
                       ": a stray comma or a second YAML document starts here; remove it");
      }
      return YAML::Load(text);
    } catch (const YAML::DeepRecursion& error) {
      return Invalid(FormatLocation(error.mark), ": ", DepthLimitError().message());
    } catch (const YAML::Exception& error) {
      return Invalid(FormatLocation(error.mark), ": not valid YAML: ", SanitizeText(error.msg, 200),
                     "; check the brackets, and indent with spaces");
    }
  }

  absl::Status ReadMessage(const YAML::Node& node, const std::string& path, Message& message) {
    if (auto* list = dynamic_cast<ListValue*>(&message)) return ReadList(node, path, *list);
    if (auto* sweep = dynamic_cast<v1::Sweep*>(&message)) return ReadSweep(node, path, *sweep);
    const Descriptor& type = *message.GetDescriptor();
    if (node.IsNull()) return absl::OkStatus();
    if (node.IsScalar() && type.real_oneof_decl_count() > 0) {
      std::vector<std::string> valid_names;
      for (int i = 0; i < type.oneof_decl(0)->field_count(); ++i) {
        const FieldDescriptor* alternative = type.oneof_decl(0)->field(i);
        for (const std::string& name : GetShorthandNames(*alternative)) {
          if (valid_names.emplace_back(name) != node.Scalar()) continue;
          return ReadField(alternative->enum_type() != nullptr ? node : YAML::Node(),
                           JoinFieldPath(path, std::string(alternative->name())), alternative,
                           message);
        }
      }
      return PrependField(path, Invalid("unknown name ", QuoteText(node.Scalar()), ". ",
                                        FormatSuggestion(node.Scalar(), valid_names)));
    }
    if (!node.IsMap()) {
      return PrependField(path,
                          Invalid("expected `name: value` pairs in braces or on indented lines. ",
                                  FormatSuggestion("", GetFieldNames(type))));
    }
    std::set<const FieldDescriptor*> seen;
    for (const auto& entry : node) {
      const std::string& name = entry.first.Scalar();
      const std::string child_path = JoinFieldPath(path, SanitizeText(name, 60));
      HANNAN_RETURN_IF_ERROR(RecordNode(entry.first, child_path));
      HANNAN_ASSIGN_OR_RETURN(const auto* field, PrependField(child_path, FindField(type, name)));
      if (!seen.insert(field).second) {
        return PrependField(child_path, Invalid("is given twice; keep one"));
      }
      if (const auto* oneof = field->real_containing_oneof()) {
        if (const auto* other = message.GetReflection()->GetOneofFieldDescriptor(message, oneof)) {
          return PrependField(child_path,
                              Invalid("cannot be combined with `", other->name(), "`; keep one"));
        }
      }
      HANNAN_RETURN_IF_ERROR(ReadField(entry.second, child_path, field, message));
    }
    return absl::OkStatus();
  }

  // Replaces the whole field.
  absl::Status ReadField(const YAML::Node& node, const std::string& path,
                         const FieldDescriptor* field, Message& message) {
    message.GetReflection()->ClearField(&message, field);
    const Descriptor* type = field->message_type();
    if (node.IsNull() && (type == nullptr || type == ListValue::descriptor())) {
      return absl::OkStatus();
    }
    if (!field->is_repeated()) return ReadValue(node, path, field, -1, message);
    if (!node.IsSequence() && !node.IsNull()) {
      return PrependField(path,
                          Invalid("expected a list, such as ",
                                  field->name() == "command" ? "[python3, agent.py]" : "[a, b]"));
    }
    Index i = 0;
    for (const YAML::Node& element : node) {
      const std::string child_path = MakeElementPath(path, i++);
      HANNAN_RETURN_IF_ERROR(RecordNode(element, child_path));
      HANNAN_RETURN_IF_ERROR(ReadValue(element, child_path, field, -1, message));
    }
    return absl::OkStatus();
  }

  // `index` is as in StoreScalar.
  absl::Status ReadValue(const YAML::Node& node, const std::string& path,
                         const FieldDescriptor* field, int index, Message& message) {
    if (field->message_type() == nullptr) {
      return PrependField(path, StoreScalar(node, field, index, message));
    }
    Message& child = GetMutableChild(message, field, index);
    child.Clear();
    return ReadMessage(node, path, child);
  }

  static Message& GetMutableChild(Message& message, const FieldDescriptor* field, int index) {
    const auto& reflection = *message.GetReflection();
    if (!field->is_repeated()) return *reflection.MutableMessage(&message, field);
    return index < 0 ? *reflection.AddMessage(&message, field)
                     : *reflection.MutableRepeatedMessage(&message, field, index);
  }

 private:
  static absl::Status DepthLimitError() {
    return Invalid("nested deeper than the limit of ", FormatCount(limits::kMaxSpecDepth, "level"));
  }

  // Reads nested lists of numbers and text. Only lists get a location, to keep large tables cheap.
  absl::Status ReadList(const YAML::Node& node, const std::string& path, ListValue& list) {
    if (!node.IsSequence()) return PrependField(path, Invalid("expected a list, such as [a, b]"));
    if (std::ranges::count(path, '[') >= limits::kMaxSpecDepth) {
      return PrependField(path, DepthLimitError());
    }
    node_count_ += std::ssize(node);
    for (const YAML::Node& element : node) {
      google::protobuf::Value& value = *list.add_values();
      if (!element.IsScalar()) {
        const std::string child_path = MakeElementPath(path, list.values_size() - 1);
        HANNAN_RETURN_IF_ERROR(RecordNode(element, child_path));
        HANNAN_RETURN_IF_ERROR(ReadList(element, child_path, *value.mutable_list_value()));
      } else if (const auto number = ReadDouble(element.Scalar());
                 number.ok() && element.Tag() != "!") {  // "!" marks a quoted scalar.
        value.set_number_value(*number);
      } else if (!IsUtf8(element.Scalar())) {
        return PrependField(path, Invalid("is not UTF-8; save the file as UTF-8 text"));
      } else {
        value.set_string_value(SanitizeText(element.Scalar(), 200));
      }
    }
    return absl::OkStatus();
  }

  // Writes `node` to `out` with aliases expanded.
  absl::Status EmitNode(const YAML::Node& node, const std::string& path, int depth,
                        YAML::Emitter& out) {
    HANNAN_RETURN_IF_ERROR(RecordNode(node, path));
    if (depth > limits::kMaxSpecDepth) return PrependField(path, DepthLimitError());
    if (!node.IsMap() && !node.IsSequence()) {
      node.IsNull() ? out << YAML::Null : out << node.Scalar();
      return absl::OkStatus();
    }
    out << (node.IsMap() ? YAML::BeginMap : YAML::BeginSeq);
    for (const auto& child : node) {
      if (node.IsMap()) out << child.first.Scalar();
      HANNAN_RETURN_IF_ERROR(
          EmitNode(node.IsMap() ? child.second : static_cast<const YAML::Node&>(child), path,
                   depth + 1, out));
    }
    out << (node.IsMap() ? YAML::EndMap : YAML::EndSeq);
    return absl::OkStatus();
  }

  absl::Status ReadSweep(const YAML::Node& node, const std::string& path, v1::Sweep& sweep) {
    if (!node.IsMap() && !node.IsNull()) {
      return PrependField(path, Invalid("expected a map from fields to their values"));
    }
    std::set<std::string> seen;
    for (const auto& entry : node) {
      v1::Sweep::Axis& axis = *sweep.add_axes();
      axis.set_path(SanitizeText(entry.first.Scalar(), 200));
      const std::string child_path = JoinFieldPath(path, axis.path());
      HANNAN_RETURN_IF_ERROR(RecordNode(entry.first, child_path));
      if (!seen.insert(axis.path()).second) {
        return PrependField(child_path, Invalid("is given twice; keep one"));
      }
      if (const YAML::Node range = entry.second; range.IsMap() && (range["from"] || range["to"])) {
        HANNAN_RETURN_IF_ERROR(ReadMessage(range, child_path, *axis.mutable_range()));
        continue;
      }
      if (!entry.second.IsSequence()) {
        return PrependField(child_path,
                            Invalid("expected a list, or {from: a, to: b, count: n}; name a "
                                    "nested field with dots, as in feedback.loss"));
      }
      for (const YAML::Node& value : entry.second) {
        YAML::Emitter text;
        text.SetMapFormat(YAML::Flow);
        text.SetSeqFormat(YAML::Flow);
        HANNAN_RETURN_IF_ERROR(EmitNode(value, child_path, 0, text));
        axis.add_values(SanitizeText(text.c_str(), limits::kMaxSpecBytes));
      }
    }
    return absl::OkStatus();
  }

  absl::Status RecordNode(const YAML::Node& node, const std::string& path) {
    origins_.Set(path, FormatLocation(node.Mark()));
    node_count_ += 1 + std::ssize(node.Scalar()) / 64;
    if (node_count_ <= limits::kMaxSpecNodes) return absl::OkStatus();
    return PrependField(
        path, Invalid("with aliases expanded, the spec exceeds the limit of ",
                      FormatCount(limits::kMaxSpecNodes, "value"), "; put a large game in a file"));
  }

  std::string FormatLocation(const YAML::Mark& mark) const {
    return show_line_numbers_ ? absl::StrCat(source_name_, ":", std::max(mark.line, 0) + 1)
                              : source_name_;
  }

  std::string source_name_;
  bool show_line_numbers_;
  FieldOrigins& origins_;
  Index node_count_ = 0;
};

absl::Status SetFieldAtPath(YamlReader& reader, const YAML::Node& value,
                            std::span<const std::string> components, std::string& path,
                            Message& message) {
  HANNAN_ASSIGN_OR_RETURN(const auto* field, FindField(*message.GetDescriptor(), components[0]));
  path = JoinFieldPath(path, components[0]);
  components = components.subspan(1);
  if (components.empty()) return reader.ReadField(value, "", field, message);
  int index = -1;
  if (field->is_repeated()) {
    const int size = message.GetReflection()->FieldSize(message, field);
    if (size == 0) return Invalid("is not in the spec, so set the whole list");
    if (!absl::SimpleAtoi(components[0], &index) || index < 0 || index >= size) {
      return Invalid("has ", FormatCount(size, "item"), " as written, counted from 0, so ",
                     QuoteText(components[0]), " names none");
    }
    path = MakeElementPath(path, index);
    components = components.subspan(1);
    if (components.empty()) return reader.ReadValue(value, "", field, index, message);
  }
  if (field->message_type() == nullptr || field->message_type() == ListValue::descriptor()) {
    return Invalid("can only be set as a whole");
  }
  return SetFieldAtPath(reader, value, components, path,
                        YamlReader::GetMutableChild(message, field, index));
}

}  // namespace

absl::Status ReadYaml(const InputFile& file, Message& message, FieldOrigins& origins,
                      LineNumbers line_numbers) {
  if (std::ssize(file.content) > limits::kMaxSpecBytes) {
    return Invalid(file.name, " is larger than the limit of ",
                   FormatCount(limits::kMaxSpecBytes, "byte"));
  }
  origins.Set("", file.name);
  YamlReader reader(file.name, line_numbers == LineNumbers::kShow, origins);
  HANNAN_ASSIGN_OR_RETURN(const YAML::Node root, reader.Parse(file.content));
  return origins.AnnotateError(reader.ReadMessage(root, "", message));
}

absl::Status SetField(const std::string& path, const std::string& value,
                      const std::string& source_name, Message& message, FieldOrigins& origins) {
  std::vector<std::string> components =
      absl::StrSplit(path, absl::ByAnyChar(".[]"), absl::SkipEmpty());
  FieldOrigins unused;
  YamlReader reader(source_name, false, unused);
  HANNAN_ASSIGN_OR_RETURN(const YAML::Node node,
                          ParseNumber(value) ? YAML::Node(value) : reader.Parse(value));
  std::string resolved_path;
  const absl::Status status =
      components.empty() ? reader.ReadMessage(node, "", message)
                         : SetFieldAtPath(reader, node, components, resolved_path, message);
  origins.Set(resolved_path, source_name);
  return origins.AnnotateError(PrependField(resolved_path, status));
}

}  // namespace hannan
