// The functions that ask about the machine and the library.

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>

#include "sim/hooks/polling.hpp"
#include "sim/mpi/info.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim::mpi {
namespace {

int give_processor_name(const Call& call, char* name) {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  gethostname(host.data(), host.size() - 1);
  return give_text(call, host.data(), name, host.size());
}

void give_version(const Call& call, int* version, int* subversion) {
  output(call, version, "version") = MPI_VERSION;
  output(call, subversion, "subversion") = MPI_SUBVERSION;
}

void* allocate(const Invocation& call, MPI_Aint bytes, MPI_Info info) {
  check_hints(call, info);
  void* memory = std::malloc(checked_count(call, bytes, "the size"));
  if (memory == nullptr && bytes != 0) {
    fail(call, {Rule::bad_argument, MPI_ERR_NO_MEM}, "there is no memory for {} bytes", bytes);
  }
  return memory;
}

double seconds(const Call& call) {
  backend::this_pe(call);  // Refuses a caller that is no PE.
  return std::chrono::duration<double>(read_clock(call.name)).count();
}

}  // namespace

SHMEMLAB_MPI_WITH_ALIAS(double, _Wtime, ()) {
  return seconds({"MPI_Wtime", __builtin_return_address(0)});
}
SHMEMLAB_MPI_WITH_ALIAS(double, _Wtick, ()) {
  return std::chrono::duration<double>(Time(1)).count();
}
SHMEMLAB_MPI(_Get_processor_name, (char* name, int* length),
             output(call, length, "resultlen") = give_processor_name(call, name))
SHMEMLAB_MPI_ALWAYS(_Get_version, (int* version, int* subversion),
                    give_version(call, version, subversion))
SHMEMLAB_MPI_ALWAYS(_Get_library_version, (char* version, int* length),
                    output(call, length,
                           "resultlen") = give_text(call, "shmemlab " SHMEMLAB_VERSION, version,
                                                    MPI_MAX_LIBRARY_VERSION_STRING))
SHMEMLAB_MPI(_Alloc_mem, (MPI_Aint bytes, MPI_Info info, void* base),
             output(call, static_cast<void**>(base), "baseptr") = allocate(call, bytes, info))
SHMEMLAB_MPI(_Free_mem, (void* base), std::free(base))
// The standard defines it as doing nothing in the library: it is there for profilers.
SHMEMLAB_MPI_WITH_ALIAS(int, _Pcontrol, (int, ...)) { return MPI_SUCCESS; }

}  // namespace shmemlab::sim::mpi
