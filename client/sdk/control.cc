#include "client/sdk/control.h"

#include "client/sdk/channel.h"
#include "common/status.h"
#include "common/text.h"
#include "hannan/v1/control.grpc.pb.h"

namespace hannan {
namespace {

using Stub = v1::Control::Stub;

v1::MatchName MakeMatchName(const std::string& match) {
  v1::MatchName name;
  name.set_name(SanitizeText(match, 200));
  return name;
}

class GrpcControlClient final : public ControlClient {
 public:
  GrpcControlClient(const std::shared_ptr<grpc::Channel>& channel, const std::string& token)
      : stub_(channel), authorization_("Bearer " + token) {}

  absl::StatusOr<v1::CreateReply> Create(const v1::CreateRequest& request) override {
    return CallUnary(&Stub::Create, request);
  }
  absl::StatusOr<v1::MatchList> List() override {
    return CallUnary(&Stub::List, v1::ListRequest());
  }
  absl::StatusOr<v1::MatchStatus> Cancel(const std::string& match) override {
    return CallUnary(&Stub::Cancel, MakeMatchName(match));
  }

  absl::Status Watch(const std::string& match,
                     const std::function<void(const v1::MatchStatus&)>& on_status) override {
    return CallStreaming(&Stub::Watch, match, [&](const v1::MatchStatus& status) {
      on_status(status);
      return absl::OkStatus();
    });
  }

  absl::Status Download(
      const std::string& match,
      const std::function<absl::Status(const v1::FileChunk&)>& on_chunk) override {
    return CallStreaming(&Stub::Download, match, on_chunk);
  }

 private:
  template <class Request, class Reply>
  absl::StatusOr<Reply> CallUnary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                               Reply*),
                                  const Request& request) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", authorization_);
    Reply reply;
    HANNAN_RETURN_IF_ERROR(FromGrpcStatus((stub_.*method)(&context, request, &reply)));
    return reply;
  }

  template <class Reply, class OnReply>
  absl::Status CallStreaming(std::unique_ptr<grpc::ClientReader<Reply>> (Stub::*method)(
                                 grpc::ClientContext*, const v1::MatchName&),
                             const std::string& match, const OnReply& on_reply) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", authorization_);
    const auto reader = (stub_.*method)(&context, MakeMatchName(match));
    for (Reply reply; reader->Read(&reply);) HANNAN_RETURN_IF_ERROR(on_reply(reply));
    return FromGrpcStatus(reader->Finish());
  }

  Stub stub_;
  std::string authorization_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ControlClient>> ControlClient::Connect(const Endpoint& endpoint) {
  HANNAN_ASSIGN_OR_RETURN(const Endpoint resolved, ResolveEndpoint(endpoint));
  HANNAN_ASSIGN_OR_RETURN(const auto channel, ConnectChannel(resolved, 3));
  return std::make_unique<GrpcControlClient>(channel, resolved.token);
}

}  // namespace hannan
