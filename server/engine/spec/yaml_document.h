#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>

namespace hannan {

// Returns the position of any content after the first YAML document, ignoring a closing "---".
// Throws as YAML::Load does. YAML::LoadAll is not used, as it loops forever on a stray comma.
std::optional<YAML::Mark> FindSecondDocument(const std::string& text);

}  // namespace hannan
