#include <fcntl.h>

#include "cli/command.h"
#include "cli/embedded_files.h"
#include "cli/print.h"
#include "common/status.h"
#include "server/store/files/files.h"

namespace hannan {
namespace {

class InitCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {"init",
            "Write a commented spec to start from",
            {{"FILE", &path_, "A new file"}},
            {"hannan init", "hannan init my_match.yaml"}};
  }

  absl::Status Run() override {
    HANNAN_ASSIGN_OR_RETURN(const File file, File::Open(path_, O_WRONLY | O_CREAT | O_EXCL));
    HANNAN_RETURN_IF_ERROR(file.Write(GetStarterSpec()));
    PrintLine("Wrote {}. Play it with: hannan run {}", path_, path_);
    return absl::OkStatus();
  }

 private:
  std::string path_ = "match.yaml";
};

}  // namespace

std::unique_ptr<Command> NewInitCommand() { return std::make_unique<InitCommand>(); }

}  // namespace hannan
