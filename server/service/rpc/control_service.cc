#include "server/service/rpc/control_service.h"

#include <fstream>
#include <thread>

#include "hannan/v1/control.grpc.pb.h"
#include "server/service/rpc/grpc_util.h"

namespace hannan {
namespace {

using grpc::ServerContext;

class ControlService final : public v1::Control::Service {
 public:
  explicit ControlService(MatchManager& match_manager) : match_manager_(match_manager) {}

  grpc::Status Create(ServerContext* context, const v1::CreateRequest* request,
                      v1::CreateReply* reply) override {
    return RunIfOperator(*context, [&]() -> absl::Status {
      HANNAN_ASSIGN_OR_RETURN(*reply, match_manager_.Create(*request));
      return absl::OkStatus();
    });
  }

  grpc::Status List(ServerContext* context, const v1::ListRequest* /*request*/,
                    v1::MatchList* reply) override {
    return RunIfOperator(*context, [&] {
      *reply = match_manager_.List();
      return absl::OkStatus();
    });
  }

  grpc::Status Watch(ServerContext* context, const v1::MatchName* request,
                     grpc::ServerWriter<v1::MatchStatus>* writer) override {
    std::string previous_text;
    return RunIfOperator(*context, [&] {
      return PollUntilEnded(*context, request->name(), [&](const v1::MatchStatus& status) {
        // The text form sorts map entries; the serialized form does not.
        std::string text = status.ShortDebugString();
        if (std::exchange(previous_text, text) != text) writer->Write(status);
      });
    });
  }

  grpc::Status Cancel(ServerContext* context, const v1::MatchName* request,
                      v1::MatchStatus* reply) override {
    return RunIfOperator(*context, [&] {
      return PollUntilEnded(*context, request->name(), [&](const v1::MatchStatus& status) {
        match_manager_.Cancel(request->name());
        *reply = status;
      });
    });
  }

  grpc::Status Download(ServerContext* context, const v1::MatchName* request,
                        grpc::ServerWriter<v1::FileChunk>* writer) override {
    return RunIfOperator(*context, [&]() -> absl::Status {
      HANNAN_ASSIGN_OR_RETURN(const MatchManager::Entry match,
                              match_manager_.Find(request->name()));
      if (!match.ended()) {
        return absl::FailedPreconditionError(
            "the match is in play; wait with `hannan watch`, or cancel it");
      }
      std::error_code ignored;
      for (const auto& file :
           std::filesystem::recursive_directory_iterator(match.directory, ignored)) {
        if (file.is_symlink(ignored) || !file.is_regular_file(ignored)) continue;
        HANNAN_RETURN_IF_ERROR(SendFile(file.path(), match.directory, *writer));
      }
      return absl::OkStatus();
    });
  }

 private:
  template <class Handler>
  grpc::Status RunIfOperator(const ServerContext& context, const Handler& handler) const {
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end() ||
        !match_manager_.access().IsOperator({header->second.data(), header->second.size()})) {
      return {grpc::UNAUTHENTICATED,
              "this call needs the operator token; give its file with --token-file"};
    }
    return ToGrpcStatus(handler());
  }

  // Calls `on_status` until the match has ended. The interval grows from 1 ms to 200 ms, because
  // many matches are short.
  template <class OnStatus>
  absl::Status PollUntilEnded(const ServerContext& context, const std::string& name,
                              const OnStatus& on_status) const {
    for (int interval_ms = 1; !context.IsCancelled();
         interval_ms = std::min(interval_ms + 1 + interval_ms / 2, 200)) {
      HANNAN_ASSIGN_OR_RETURN(const MatchManager::Entry match, match_manager_.Find(name));
      on_status(match.status);
      if (match.ended()) return absl::OkStatus();
      std::this_thread::sleep_for(std::chrono::milliseconds(interval_ms));
    }
    return absl::CancelledError("");
  }

  static absl::Status SendFile(const Path& path, const Path& match_directory,
                               grpc::ServerWriter<v1::FileChunk>& writer) {
    std::ifstream input(path, std::ios::binary);
    v1::FileChunk chunk;
    chunk.set_path(path.lexically_relative(match_directory));
    std::string& data = *chunk.mutable_data();
    while (input) {
      data.resize(1 << 20);
      data.resize(input.read(data.data(), std::ssize(data)).gcount());
      if (!writer.Write(chunk)) return absl::CancelledError("");
    }
    return input.eof() ? absl::OkStatus() : FileError("read", path);
  }

  MatchManager& match_manager_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewControlService(MatchManager& match_manager) {
  return std::make_unique<ControlService>(match_manager);
}

}  // namespace hannan
