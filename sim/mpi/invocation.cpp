#include "sim/mpi/invocation.hpp"

#include <new>

#include "sim/engine/scheduler.hpp"
#include "sim/mpi/communicator.hpp"
#include "sim/mpi/errors.hpp"
#include "sim/mpi/lifetime.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim::mpi {
namespace {

struct ReturnedError : std::exception {
  explicit ReturnedError(int error_code) : code(error_code) {}
  int code;
};

}  // namespace

void raise_fault(const Invocation& call, Fault fault, std::string_view what) {
  if (call.errors_are_fatal()) backend::report_fatal(call, fault.rule, what);
  throw ReturnedError(fault.code);
}

std::size_t checked_count(const Invocation& call, MPI_Aint count, std::string_view name) {
  if (count < 0) fail(call, bad_count, "{} is {}, which is negative", name, count);
  return static_cast<std::size_t>(count);
}

std::string_view text_of(const Invocation& call, const char* text, std::string_view name) {
  return array_of(call, text, 1, name).data();
}

int give_text(const Call& call, std::string_view text, char* to, std::size_t capacity) {
  const std::size_t length = text.copy(&output(call, to, "the string"), capacity - 1);
  to[length] = '\0';
  return static_cast<int>(length);
}

void give_flag(const Call& call, int* flag, bool value) {
  output(call, flag, "flag") = value ? 1 : 0;
}

int invoke(const Call& call, Legal legal, FunctionRef<void(Invocation&)> body) {
  backend::this_pe(call);  // Refuses a caller that is no PE.
  Invocation invocation{call};
  if (legal == Legal::when_started) check_started(invocation);
  invocation.handler = world_error_handler(invocation.process);
  bool out_of_memory = false;
  try {
    body(invocation);
  } catch (const ReturnedError& error) {
    invocation.error = error.code;
  } catch (const std::bad_alloc&) {
    out_of_memory = true;
  }
  // The call pays the time that it owes only now: other threads must not run while a request is
  // half finished.
  invocation.job.scheduler.time().wait_until(invocation.task, {});
  invocation.process.synced_outside = true;
  if (out_of_memory) fatal_misuse(call, Rule::bad_argument, "there is no memory for so much data");
  if (invocation.error != MPI_SUCCESS) call_error_handler(invocation, invocation.error);
  return invocation.error;
}

}  // namespace shmemlab::sim::mpi
