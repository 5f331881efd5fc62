#include "sim/mpi/errors.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/mpi/communicator.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// By code. The classes after these belong to functions that are not provided.
constexpr std::array error_texts{
    "MPI_SUCCESS: no error",
    "MPI_ERR_BUFFER: the buffer cannot be used",
    "MPI_ERR_COUNT: the count is out of range",
    "MPI_ERR_TYPE: the datatype cannot be used",
    "MPI_ERR_TAG: the tag is out of range",
    "MPI_ERR_COMM: the communicator cannot be used",
    "MPI_ERR_RANK: the rank is out of range",
    "MPI_ERR_REQUEST: the request cannot be used",
    "MPI_ERR_ROOT: the root is out of range",
    "MPI_ERR_GROUP: the group cannot be used",
    "MPI_ERR_OP: the operator cannot be used",
    "MPI_ERR_TOPOLOGY: the topology cannot be used",
    "MPI_ERR_DIMS: the dimensions do not fit",
    "MPI_ERR_ARG: an argument cannot be used",
    "MPI_ERR_UNKNOWN: the cause is not known",
    "MPI_ERR_TRUNCATE: the message was truncated to fit the buffer",
    "MPI_ERR_OTHER: no other class fits this error",
    "MPI_ERR_INTERN: a fault in the library",
    "MPI_ERR_IN_STATUS: the statuses hold the error codes",
    "MPI_ERR_PENDING: the request has not completed",
    "MPI_ERR_KEYVAL: there is no such attribute key",
    "MPI_ERR_NO_MEM: there is not enough memory",
    "MPI_ERR_BASE: the address is not from MPI_Alloc_mem",
    "MPI_ERR_INFO: the info object cannot be used",
    "MPI_ERR_INFO_KEY: the key is empty or too long",
    "MPI_ERR_INFO_VALUE: the value is too long",
    "MPI_ERR_INFO_NOKEY: the info object has no such key",
};
static_assert(error_texts.size() == MPI_ERR_INFO_NOKEY + 1);

int checked_code(const Invocation& call, int code) {
  if (code < 0 || code > MPI_ERR_LASTCODE) fail(call, bad_argument, "{} is no error code", code);
  return code;
}

std::string error_text(int code) {
  const auto position = static_cast<std::size_t>(code);
  return position < error_texts.size() ? error_texts.at(position)
                                       : fmt::format("an error of class {}", code);
}

/// The handle of a program's own handler is its function, so it needs no count of references.
struct OwnHandlers {
  std::vector<MPI_Errhandler> handles;
};

bool is_own(const Invocation& call, MPI_Errhandler handler) {
  const auto& handles = PerProcess<OwnHandlers>::of(call.process).handles;
  return std::ranges::find(handles, handler) != handles.end();
}

MPI_Errhandler create_handler(const Invocation& call, MPI_Comm_errhandler_function* function) {
  if (function == nullptr) fail(call, {Rule::null_pointer, MPI_ERR_ARG}, "the function is null");
  auto* handler = std::bit_cast<MPI_Errhandler>(function);
  if (!is_own(call, handler)) PerProcess<OwnHandlers>::of(call.process).handles.push_back(handler);
  return handler;
}

MPI_Errhandler checked_handler(const Invocation& call, MPI_Errhandler handler) {
  if (handler != MPI_ERRORS_ARE_FATAL && handler != MPI_ERRORS_ABORT &&
      handler != MPI_ERRORS_RETURN && !is_own(call, handler)) {
    fail(call, {Rule::invalid_handle, MPI_ERR_ARG},
         "the error handler is not one that this PE has made");
  }
  return handler;
}

void set_handler(Invocation& call, MPI_Comm communicator, MPI_Errhandler handler) {
  const Participant participant = participant_in(call, communicator);
  participant->error_handler = checked_handler(call, handler);
}

void free_handler(const Invocation& call, MPI_Errhandler& handler) {
  checked_handler(call, handler);
  handler = MPI_ERRHANDLER_NULL;
}

void raise_own_error(Invocation& call, MPI_Comm communicator, int code) {
  participant_in(call, communicator);
  if (call.errors_are_fatal()) {
    fail(call, bad_argument, "the program raised \"{}\"", error_text(code));
  }
  call_error_handler(call, code);
}

}  // namespace

void call_error_handler(const Invocation& call, int code) {
  if (call.errors_are_fatal() || call.handler == MPI_ERRORS_RETURN) return;
  MPI_Comm communicator = call.communicator;
  std::bit_cast<MPI_Comm_errhandler_function*>(call.handler)(&communicator, &code);
}

SHMEMLAB_MPI_ALWAYS(_Error_string, (int code, char* string, int* length),
                    output(call, length,
                           "resultlen") = give_text(call, error_text(checked_code(call, code)),
                                                    string, MPI_MAX_ERROR_STRING))
SHMEMLAB_MPI_ALWAYS(_Error_class, (int code, int* error_class),
                    output(call, error_class, "errorclass") = checked_code(call, code))
SHMEMLAB_MPI(_Comm_create_errhandler,
             (MPI_Comm_errhandler_function * function, MPI_Errhandler* handler),
             output(call, handler, "errhandler") = create_handler(call, function))
SHMEMLAB_MPI(_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler),
             set_handler(call, comm, handler))
SHMEMLAB_MPI(_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler* handler),
             output(call, handler, "errhandler") = participant_in(call, comm)->error_handler)
SHMEMLAB_MPI(_Comm_call_errhandler, (MPI_Comm comm, int code), raise_own_error(call, comm, code))
SHMEMLAB_MPI_ALWAYS(_Errhandler_free, (MPI_Errhandler * handler),
                    free_handler(call, output(call, handler, "errhandler")))

}  // namespace shmemlab::sim::mpi
