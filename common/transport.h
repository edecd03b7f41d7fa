#pragma once

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"

// gRPC settings and helpers shared by client and server. Includes no gRPC header.
namespace hannan {

inline constexpr std::pair<const char*, int> kChannelArguments[] = {
    {"grpc.enable_channelz", 0},
    // A dead connection is detected within 30 s, half of the default grace period. The server
    // allows a ping every 5 s. Older gRPC reads the first timeout, and newer gRPC the second.
    {"grpc.keepalive_time_ms", 10'000},
    {"grpc.keepalive_timeout_ms", 20'000},
    {"grpc.http2.ping_timeout_ms", 20'000},
    {"grpc.http2.max_pings_without_data", 0},
};

// Waits on a completion queue, busy-polling before it blocks, because waking a sleeping core costs
// as much as a short round. Polling wastes CPU with slow peers or on a busy machine, so it backs
// off exponentially after each poll that finds no event.
class Poller {
 public:
  // Same contract as CompletionQueue::Next.
  template <class Queue>
  bool Next(Queue& queue, void*& tag, bool& ok) {
    if (polls_to_skip_ > 0) {
      --polls_to_skip_;
      return queue.Next(&tag, &ok);
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
    do {
      const auto status = queue.AsyncNext(&tag, &ok, std::chrono::system_clock::time_point());
      if (status != Queue::TIMEOUT) {
        backoff_ -= (backoff_ + 63) / 64;
        return status == Queue::GOT_EVENT;
      }
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < deadline);
    polls_to_skip_ = backoff_ = std::min(4 * backoff_ + 1, 8192);
    return queue.Next(&tag, &ok);
  }

 private:
  int polls_to_skip_ = 0;
  int backoff_ = 0;
};

// Debian builds Abseil with a lock-order checker that takes 10% of each round's time.
inline void DisableDeadlockDetection() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace hannan
