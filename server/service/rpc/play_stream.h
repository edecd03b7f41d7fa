#pragma once

#include <grpcpp/grpcpp.h>

#include <deque>
#include <list>
#include <optional>

#include "hannan/v1/play.grpc.pb.h"
#include "server/service/rpc/grpc_util.h"
#include "server/service/rpc/rpc_server.h"

namespace hannan {

// The state of one Play call. Owns the stream's write queue, and does not read while that queue is
// non-empty, so an agent that never reads cannot make it grow.
class PlayStream final : public SeatLink {
 public:
  struct SharedState {
    v1::Referee::AsyncService* service;
    grpc::ServerCompletionQueue* queue;
    const Executor* clock;
    std::string address;  // The server's HOST:PORT.
    RpcServer::AdmitCallback admit;
    std::function<void()> on_accept;
    // Called when no operation is outstanding and none will start. Must delete the stream.
    std::function<void(PlayStream*)> on_done;
    // The streams that have not joined or are closing, oldest first.
    std::list<PlayStream*> unjoined_streams;
  };

  // Requests the next Play call from the service.
  explicit PlayStream(SharedState& shared);
  ~PlayStream() override { SetUnjoined(false); }

  void Send(const v1::ServerMessage& message) override;
  void Close(const absl::Status& status) override;

  absl::Status CheckServerUser() const override;
  int backlog() const override { return static_cast<int>(outgoing_.size()); }

  // Call periodically. Starts a deferred read, so that a disconnect is detected, and closes a
  // stream that has been unjoined for longer than limits::kMaxJoinSeconds.
  void Tick();

 private:
  void OnAccept(bool ok);
  void OnRead(bool ok);
  void OnWrite(bool ok);
  void Disconnect();
  void SetUnjoined(bool unjoined);
  void ForceClose();
  // Starts the next write, finish or read. May delete the stream.
  void StartNextOperation();

  SharedState& shared_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<v1::ServerMessage, v1::AgentMessage> stream_{&context_};
  CompletionCallback on_accept_ = [this](bool ok) { OnAccept(ok); };
  CompletionCallback on_read_ = [this](bool ok) { OnRead(ok); };
  CompletionCallback on_write_ = [this](bool ok) { OnWrite(ok); };

  std::optional<Admission> admission_;
  std::optional<std::list<PlayStream*>::iterator> unjoined_iterator_;
  TimePoint unjoined_since_;
  v1::AgentMessage incoming_;
  std::deque<v1::ServerMessage> outgoing_;
  std::optional<grpc::Status> close_status_;
  bool reading_ = false;
  bool writing_ = false;  // A Write or the Finish is outstanding.
  // Reading again before the reply is written would cost a window-update frame of its own.
  bool read_deferred_ = false;
  bool finished_ = false;
};

}  // namespace hannan
