#include "server/store/pages/game_names.h"

#include <google/protobuf/text_format.h>

#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

// Field values as text, keyed by path, such as ".feedback.noise.gaussian.sigma".
using FieldTexts = std::map<std::string, std::string>;

void AddFieldTexts(const google::protobuf::Message& message, const std::string& parent,
                   FieldTexts& texts) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  if (fields.empty()) texts[parent] = "";
  for (const auto* field : fields) {
    const std::string path = absl::StrCat(parent, ".", field->name());
    if (field->is_repeated()) {
      std::vector<std::string> items(reflection.FieldSize(message, field));
      for (int i = 0; i < std::ssize(items); ++i) {
        google::protobuf::TextFormat::PrintFieldValueToString(message, field, i, &items[i]);
      }
      texts[path] = absl::StrJoin(items, " ");
    } else if (field->message_type() != nullptr) {
      AddFieldTexts(reflection.GetMessage(message, field), path, texts);
    } else if (field->enum_type() != nullptr) {
      texts[path] = GetYamlEnumName(*reflection.GetEnum(message, field));
    } else {
      google::protobuf::TextFormat::PrintFieldValueToString(message, field, -1, &texts[path]);
    }
  }
}

FieldTexts GetRuleFields(const Plan& plan) {
  v1::Spec spec = plan.spec();
  spec.clear_seed();
  spec.clear_players();
  spec.clear_metrics();
  FieldTexts texts;
  AddFieldTexts(spec, "", texts);
  std::erase_if(texts, [](const auto& field) { return field.first == ".feedback"; });
  return texts;
}

// Returns a label for each game, such as "rounds 20, sigma 0.5". A field is included only if it
// increases the number of distinct labels.
std::vector<std::string> CreateDistinguishingLabels(const std::vector<FieldTexts>& games) {
  std::set<std::pair<bool, std::string>> paths;  // (is_secret, path), so secret fields sort last.
  for (const FieldTexts& game : games) {
    for (const auto& [path, text] : game) paths.emplace(path.starts_with(".game."), path);
  }
  const auto count_distinct = [](const std::vector<std::string>& values) {
    return std::set(values.begin(), values.end()).size();
  };
  std::vector<std::string> labels(games.size());
  for (const auto& [is_secret, path] : paths) {
    std::vector<std::string> extended_labels = labels;
    std::map<std::string, char> letters;
    for (std::size_t g = 0; g < games.size(); ++g) {
      const auto field = games[g].find(path);
      if (field == games[g].end()) continue;
      const auto next_letter = static_cast<char>('A' + letters.size() % 26);
      const std::string value =
          is_secret ? std::string(1, letters.try_emplace(field->second, next_letter).first->second)
                    : field->second;
      absl::StrAppend(&extended_labels[g], extended_labels[g].empty() ? "" : ", ",
                      path.substr(path.rfind('.') + 1), value.empty() ? "" : " ", value);
    }
    if (count_distinct(extended_labels) > count_distinct(labels)) {
      labels = std::move(extended_labels);
    }
  }
  return labels;
}

}  // namespace

std::vector<std::string> CreateGameNames(const std::vector<PlanPtr>& games) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::size_t>> indices_by_title;
  for (const PlanPtr& game : games) {
    indices_by_title[game->game().title()].push_back(names.size());
    names.push_back(game->game().title());
  }
  for (const auto& [title, game_indices] : indices_by_title) {
    if (game_indices.size() == 1) continue;
    std::vector<FieldTexts> rules;
    for (const std::size_t g : game_indices) rules.push_back(GetRuleFields(*games[g]));
    const std::vector<std::string> labels = CreateDistinguishingLabels(rules);
    for (std::size_t i = 0; i < game_indices.size(); ++i) {
      if (!labels[i].empty()) absl::StrAppend(&names[game_indices[i]], " (", labels[i], ")");
    }
  }
  return names;
}

}  // namespace hannan
