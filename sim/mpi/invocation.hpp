// The frame around every MPI function: its two names, and the way its errors leave.
#pragma once

#include <mpi.h>

#include <span>
#include <string_view>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::mpi {

/// One call of an MPI function, with the task, the PE and the job that it is made in.
struct Invocation : Call {
  Task& task = calling_task(name);
  Process& process = *task.process;
  EmulatedJob& job = this_job();
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  MPI_Comm communicator = MPI_COMM_WORLD;  ///< The one that `handler` belongs to.
  int error = MPI_SUCCESS;

  [[nodiscard]] bool errors_are_fatal() const {
    return handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT;
  }
};

/// An error as a report names it, and as a program with its own error handler sees it.
struct Fault {
  Rule rule;
  int code;
};

inline constexpr Fault bad_argument{Rule::bad_argument, MPI_ERR_ARG};
inline constexpr Fault bad_count{Rule::bad_argument, MPI_ERR_COUNT};
inline constexpr Fault bad_rank{Rule::bad_pe, MPI_ERR_RANK};

[[noreturn]] void raise_fault(const Invocation& call, Fault fault, std::string_view what);

/// Ends the job with a report, or the call with an error code, as the error handler says.
template <class... Values>
[[noreturn, gnu::cold]] void fail(const Invocation& call, Fault fault,
                                  fmt::format_string<Values...> format, Values&&... values) {
  raise_fault(call, fault, fmt::vformat(format, fmt::make_format_args(values...)));
}

/// As fail(), for a rule that can be allowed. If it returns, the call carries on.
template <class... Values>
[[gnu::cold]] void fail_unless_allowed(Invocation& call, Fault fault,
                                       fmt::format_string<Values...> format, Values&&... values) {
  if (call.errors_are_fatal()) {
    misuse(call, fault.rule, format, std::forward<Values>(values)...);
  } else {
    call.error = fault.code;
  }
}

std::size_t checked_count(const Invocation& call, MPI_Aint count, std::string_view name);

inline void check_tag(const Invocation& call, int tag) {
  if (tag >= 0) return;
  fail(call, {Rule::bad_argument, MPI_ERR_TAG}, "the tag is {}, which is negative", tag);
}

template <class T>
std::span<T> array_of(const Invocation& call, T* first, int count, std::string_view name) {
  const std::size_t size = checked_count(call, count, "the count");
  if (first == nullptr && size != 0) {
    fail(call, {Rule::null_pointer, MPI_ERR_ARG}, "{} is null", name);
  }
  return {first, size};
}

std::string_view text_of(const Invocation& call, const char* text, std::string_view name);
/// Writes as much as fits before a zero in `capacity` bytes, and returns that length.
int give_text(const Call& call, std::string_view text, char* to, std::size_t capacity);
void give_flag(const Call& call, int* flag, bool value);

enum class Legal : std::uint8_t { when_started, always };

/// Returns the error code.
int invoke(const Call& call, Legal legal, FunctionRef<void(Invocation&)> body);

}  // namespace shmemlab::sim::mpi

/// Starts the definition of `PMPI<NAME>`, of which `MPI<NAME>` is a weak alias.
#define SHMEMLAB_MPI_WITH_ALIAS(TYPE, NAME, PARAMETERS) \
  SHMEMLAB_EXPORT [[gnu::weak, gnu::alias("PMPI" #NAME)]] TYPE MPI##NAME PARAMETERS; \
  SHMEMLAB_EXPORT TYPE PMPI##NAME PARAMETERS

#define SHMEMLAB_MPI_WHEN(LEGAL, NAME, PARAMETERS, ...) \
  SHMEMLAB_MPI_WITH_ALIAS(int, NAME, PARAMETERS) { \
    return invoke({"MPI" #NAME, SHMEMLAB_THIS_SITE()}, LEGAL, \
                  [&]([[maybe_unused]] Invocation& call) { __VA_ARGS__; }); \
  }

/// Defines an MPI function by one expression, which may use `call`.
#define SHMEMLAB_MPI(...) SHMEMLAB_MPI_WHEN(Legal::when_started, __VA_ARGS__)
#define SHMEMLAB_MPI_ALWAYS(...) SHMEMLAB_MPI_WHEN(Legal::always, __VA_ARGS__)
