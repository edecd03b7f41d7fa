#pragma once

#include <memory>

#include "client/sdk/channel.h"
#include "common/transport.h"
#include "hannan/v1/play.grpc.pb.h"

// Internal to the SDK.
namespace hannan {

// The client side of one Play RPC. Every method blocks.
class AgentStream {
 public:
  explicit AgentStream(const std::shared_ptr<grpc::Channel>& channel)
      : call_(v1::Referee::NewStub(channel)->AsyncPlay(&context_, &queue_, this)) {
    WaitForCompletion();
  }

  // If the write fails, Read reports the end of the stream.
  void Write(const v1::AgentMessage& message) {
    call_->Write(message, this);
    WaitForCompletion();
  }

  // Returns false at the end of the stream.
  bool Read(v1::ServerMessage& message) {
    call_->Read(&message, this);
    return WaitForCompletion();
  }

  // Returns the status of the RPC. Call it once, after Read has returned false.
  absl::Status Finish() {
    grpc::Status status;
    call_->Finish(&status, this);
    WaitForCompletion();
    return FromGrpcStatus(status);
  }

 private:
  bool WaitForCompletion() {
    void* tag = nullptr;
    bool ok = false;
    return poller_.Next(queue_, tag, ok) && ok;
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  Poller poller_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::AgentMessage, v1::ServerMessage>> call_;
};

}  // namespace hannan
