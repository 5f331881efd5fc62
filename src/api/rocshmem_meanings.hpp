// The meanings that only rocSHMEM's rows name.
#pragma once

#include <functional>
#include <rocshmem/rocshmem_common.hpp>

#include "src/api/meanings.hpp"

namespace shmemlab::roc {

using rocshmem::rocshmem_ctx_t;
using rocshmem::rocshmem_init_attr_t;
using rocshmem::rocshmem_team_t;
using rocshmem::rocshmem_uniqueid_t;

/// Who may make a call.
enum class Side : std::uint8_t { host, device, either };

/// The Call of an exported function, which learns here whether a kernel is the caller.
Call begin_call(const char* name, const void* site, Side side);

inline TeamHandle handle(const std::uint64_t* team) { return std::bit_cast<TeamHandle>(team); }
inline ContextHandle handle(rocshmem_ctx_t context) {
  return std::bit_cast<ContextHandle>(context.ctx_opaque);
}

inline rocshmem_ctx_t public_context(ContextHandle context, TeamHandle team) {
  if (context == ContextHandle::invalid) return rocshmem::ROCSHMEM_CTX_INVALID;
  return {public_handle<void*>(context), public_handle<void*>(team)};
}

inline int status_of(bool succeeded) {
  return succeeded ? rocshmem::ROCSHMEM_SUCCESS : rocshmem::ROCSHMEM_ERROR;
}

/// The members of a collective. Its context must be valid, but plays no other part.
Members on(const Call& call, rocshmem_ctx_t context, const Members& members);

void init_on(const Call& call, MPI_Comm communicator);
int init_thread_on(const Call& call, int* provided, MPI_Comm communicator);
int init_attr(const Call& call, unsigned flags, const rocshmem_init_attr_t* attributes);
int get_unique_id(rocshmem_uniqueid_t* id);
int set_unique_id(int rank, int size, const rocshmem_uniqueid_t* id,
                  rocshmem_init_attr_t* attributes);
void query_thread(const Call& call, int* provided);
void api_version(const Call& call, int* major_version, int* minor_version);
void vendor_version(const Call& call, int* major_version, int* minor_version, int* patch_version);
void vendor_name(const Call& call, char* name);
int new_context(const Call& call, TeamHandle team, rocshmem_ctx_t* context);
void* register_symmetric(const Call& call);
void* default_context_token();
[[noreturn]] int module_init(const Call& call);

/// As a kernel would be: `work` runs on the device's side, and has landed when the stream goes on.
void on_stream(const Call& call, void* stream, std::function<void(const Call&)> work);
int reduce_on_stream(const Call& call, void* stream, const Members& members,
                     const Operands& operands, ReduceOp op);

}  // namespace shmemlab::roc
