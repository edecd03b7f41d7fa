// What the sanitizers ignore. It is linked into every program, because a confined entrant or
// another user's agent inherits no environment.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void hannan_sanitizers() {}  // The linker is told to look for this, and so takes the rest too.

const char* __lsan_default_suppressions() { return "leak:libcares.so\n"; }
const char* __lsan_default_options() { return "print_suppressions=0"; }

const char* __tsan_default_options() { return "halt_on_error=1"; }
const char* __tsan_default_suppressions() {
  return R"(
# The system's libraries are not built with the sanitizer, which therefore cannot see how they
# synchronise. Only what they do themselves is ignored; our own accesses are all checked.
called_from_lib:libgrpc.so
called_from_lib:libgrpc++.so
called_from_lib:libgrpc++_reflection.so
called_from_lib:libgpr.so
called_from_lib:libprotobuf.so
called_from_lib:libcrypto.so
called_from_lib:libssl.so
called_from_lib:libabsl_synchronization.so
called_from_lib:libabsl_cord.so
called_from_lib:libabsl_cord_internal.so
called_from_lib:libabsl_random_internal_pool_urbg.so
called_from_lib:libabsl_status.so
called_from_lib:libabsl_strings.so
called_from_lib:libabsl_time_zone.so

# They also run our instrumented copies of the standard library's templates. A `race` line covers
# any stack that it matches, so it may name only code that never calls ours: gRPC's core, and not
# libgrpc++, which calls the operator's handlers.
race:libgrpc.so
race:grpc::internal::CallOpClientRecvStatus::FinishOp
race:absl::*Status::Ref
race:google::protobuf::*Descriptor::Copy*To
race:YAML::convert<bool>::decode

# The standard library fills a cache of characters without a lock, always with the same bytes.
race:std::ctype<char>::narrow
)";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
