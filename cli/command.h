#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace hannan {

// A flag, an option or, if `name` has no dashes, a positional argument. The content of `value`
// before parsing is the default.
struct Option {
  std::string name;
  std::variant<bool*, int*, double*, std::string*, std::optional<int>*, std::vector<int>*,
               std::vector<std::string>*>
      value;
  std::string help;
  bool required = false;
};

// A subcommand of `hannan`. Each has a file in commands/ and a line in main.cc.
class Command {
 public:
  struct Usage {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    std::vector<std::string> examples;
  };

  virtual ~Command() = default;
  // The returned options point to members of this object.
  virtual Usage GetUsage() = 0;
  virtual absl::Status Run() = 0;
};

}  // namespace hannan
