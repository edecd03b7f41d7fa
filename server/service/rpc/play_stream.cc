#include "server/service/rpc/play_stream.h"

#include "common/limits.h"
#include "common/status.h"
#include "common/wire.h"
#include "server/service/rpc/local_peer.h"

namespace hannan {

PlayStream::PlayStream(SharedState& shared) : shared_(shared) {
  shared_.service->RequestPlay(&context_, &stream_, shared_.queue, shared_.queue, &on_accept_);
}

void PlayStream::Send(const v1::ServerMessage& message) {
  if (std::exchange(writing_, true)) {
    outgoing_.push_back(message);
  } else {
    stream_.Write(message, &on_write_);
  }
}

void PlayStream::Close(const absl::Status& status) {
  admission_.reset();
  close_status_ = ToGrpcStatus(status);
  SetUnjoined(true);
  if (std::exchange(writing_, true)) return;
  finished_ = true;
  stream_.Finish(*close_status_, &on_write_);
}

absl::Status PlayStream::CheckServerUser() const {
  return CheckPeerIsServerUser(context_, shared_.address);
}

void PlayStream::Tick() {
  if (unjoined_iterator_ &&
      SecondsBetween(unjoined_since_, shared_.clock->Now()) > limits::kMaxJoinSeconds) {
    ForceClose();
  }
  if (std::exchange(read_deferred_, false) && !close_status_) StartNextOperation();
}

void PlayStream::SetUnjoined(bool unjoined) {
  if (unjoined == unjoined_iterator_.has_value()) return;
  if (!unjoined) {
    shared_.unjoined_streams.erase(*std::exchange(unjoined_iterator_, std::nullopt));
    return;
  }
  unjoined_iterator_ = shared_.unjoined_streams.insert(shared_.unjoined_streams.end(), this);
  unjoined_since_ = shared_.clock->Now();
  // Evict the oldest, so that idle streams cannot lock out an agent that joins immediately.
  if (std::ssize(shared_.unjoined_streams) > limits::kMaxUnjoinedStreams && !close_status_) {
    shared_.unjoined_streams.front()->ForceClose();
  }
}

void PlayStream::ForceClose() {
  if (close_status_) {
    context_.TryCancel();  // The peer is not reading the final messages.
  } else {
    Close(absl::UnavailableError("timed out waiting for a Join message"));
  }
  SetUnjoined(false);
}

void PlayStream::OnAccept(bool ok) {
  if (!ok) return shared_.on_done(this);
  shared_.on_accept();
  SetUnjoined(true);
  StartNextOperation();
}

void PlayStream::OnRead(bool ok) {
  reading_ = false;
  if (close_status_) return StartNextOperation();
  if (!ok) {
    Disconnect();
  } else if (admission_) {
    read_deferred_ = !HasOnlyTranscript(incoming_);  // Such a message gets no answer.
    admission_->listener->OnMessage(admission_->seat, incoming_);
  } else if (!incoming_.has_join()) {
    Close(Invalid("the first message must be a Join"));
  } else if (const auto admission = shared_.admit(incoming_.join(), *this); !admission.ok()) {
    Close(admission.status());
  } else if (!close_status_) {
    admission_ = *admission;
    SetUnjoined(false);
  }
  StartNextOperation();
}

void PlayStream::OnWrite(bool ok) {
  writing_ = read_deferred_ = false;
  if (!ok) {
    outgoing_.clear();
    if (!close_status_) Disconnect();
  } else if (admission_ && outgoing_.empty()) {
    admission_->listener->OnDrained(admission_->seat);
  }
  StartNextOperation();
}

void PlayStream::Disconnect() {
  if (const auto admission = std::exchange(admission_, std::nullopt)) {
    admission->listener->OnDisconnect(admission->seat);
  }
  Close(absl::AbortedError(
      "the agent closed its side, or sent a message that is too large or malformed"));
}

void PlayStream::StartNextOperation() {
  if (!writing_ && !outgoing_.empty()) {
    Send(outgoing_.front());
    outgoing_.pop_front();
  } else if (!writing_ && close_status_ && !finished_) {
    writing_ = finished_ = true;
    stream_.Finish(*close_status_, &on_write_);
  }
  if (!reading_ && !close_status_ && !read_deferred_ && outgoing_.empty()) {
    reading_ = true;
    stream_.Read(&incoming_, &on_read_);
  }
  if (finished_ && !reading_ && !writing_) shared_.on_done(this);
}

}  // namespace hannan
