// Measures the minimum round time of a lock-step protocol on gRPC. The server waits for a message
// from each of two client processes and answers both. It uses one completion queue and no parsing.
//
//   echo ROUNDS REPLICAS    prints the seconds that the rounds took
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

// Return the approximate sizes of an action message and a feedback message in workload W.
int GetActionBytes(int replicas) { return 4 + 4 * replicas; }
int GetFeedbackBytes(int replicas) { return 10 + 80 * replicas; }

void CheckOrExit(bool ok, const char* message) {
  if (ok) return;
  std::cerr << "echo: " << message << '\n';
  std::_Exit(1);
}

grpc::ByteBuffer MakeMessage(int bytes) {
  const grpc::Slice slice(std::string(bytes, 'x'));
  return {&slice, 1};
}

void WaitForEvents(grpc::CompletionQueue& queue, int event_count) {
  void* tag = nullptr;
  bool ok = false;
  while (event_count-- > 0) {
    CheckOrExit(queue.Next(&tag, &ok) && ok, "a gRPC stream operation failed");
  }
}

void RunClient(int rounds, int replicas, const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  grpc::GenericStub stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  const auto stream = stub.PrepareCall(&context, "/Echo/Play", &queue);
  stream->StartCall(&queue);
  WaitForEvents(queue, 1);
  const grpc::ByteBuffer action = MakeMessage(GetActionBytes(replicas));
  grpc::ByteBuffer feedback;
  for (int round = 0; round <= rounds; ++round) {
    stream->Write(action, &queue);
    stream->Read(&feedback, &queue);
    WaitForEvents(queue, 2);
  }
  std::_Exit(0);
}

struct Seat {
  grpc::GenericServerContext context;
  grpc::GenericServerAsyncReaderWriter stream{&context};
  grpc::ByteBuffer action;
};

void RunServer(char* program, char* rounds, char* replicas) {
  std::string address = "unix-abstract:hannan-echo-" + std::to_string(getpid());
  grpc::AsyncGenericService service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.AddChannelArgument(GRPC_ARG_MINIMAL_STACK, 1);
  builder.RegisterAsyncGenericService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  CheckOrExit(server != nullptr, "cannot start the gRPC server on its Unix socket");

  std::array<Seat, 2> seats;
  for (Seat& seat : seats) {
    service.RequestCall(&seat.context, &seat.stream, queue.get(), queue.get(), &seat);
    char* command[] = {program, rounds, replicas, address.data(), nullptr};
    CheckOrExit(posix_spawn(nullptr, program, nullptr, nullptr, command, environ) == 0,
                "cannot start a client");
  }
  WaitForEvents(*queue, 2);
  for (Seat& seat : seats) seat.stream.Read(&seat.action, &seat);
  WaitForEvents(*queue, 2);

  const grpc::ByteBuffer feedback = MakeMessage(GetFeedbackBytes(std::stoi(replicas)));
  const auto start = std::chrono::steady_clock::now();
  for (int remaining = std::stoi(rounds); remaining > 0; --remaining) {
    for (Seat& seat : seats) seat.stream.Write(feedback, &seat);
    for (Seat& seat : seats) seat.stream.Read(&seat.action, &seat);
    WaitForEvents(*queue, 4);
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  for (Seat& seat : seats) seat.stream.Write(feedback, &seat);
  WaitForEvents(*queue, 2);
  while (wait(nullptr) > 0) continue;
  std::cout << seconds.count() << '\n' << std::flush;
  std::_Exit(0);  // A shutdown would wait for the open calls.
}

}  // namespace

int main(int argc, char** argv) {
  CheckOrExit(argc == 3 || argc == 4, "usage: echo ROUNDS REPLICAS");
  if (argc == 4) RunClient(std::stoi(argv[1]), std::stoi(argv[2]), argv[3]);
  RunServer(argv[0], argv[1], argv[2]);
}
