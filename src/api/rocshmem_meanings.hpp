// The meanings that only rocSHMEM's rows name, and the macros that define a spelling of the API.
#pragma once

#include <rocshmem/rocshmem_common.hpp>

#include "src/api/meanings.hpp"

namespace shmemlab::roc {

using rocshmem::rocshmem_ctx_t;
using rocshmem::rocshmem_init_attr_t;
using rocshmem::rocshmem_team_t;
using rocshmem::rocshmem_uniqueid_t;

inline TeamHandle handle(const std::uint64_t* team) { return std::bit_cast<TeamHandle>(team); }
inline ContextHandle handle(rocshmem_ctx_t context) {
  return std::bit_cast<ContextHandle>(context.ctx_opaque);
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

}  // namespace shmemlab::roc

#define SHMEMLAB_ROC_DEFINE(R, NAME, PARAMS, PROLOGUE, ...) \
  R NAME PARAMS { \
    [[maybe_unused]] const Call call = SHMEMLAB_THIS_CALL(Dialect::rocshmem); \
    PROLOGUE; \
    return static_cast<R>(__VA_ARGS__); \
  }
#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, , __VA_ARGS__)
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, const ContextHandle ctx = default_context, \
                      __VA_ARGS__) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(_ctx##N##OP), \
                      (rocshmem_ctx_t context, SHMEMLAB_UNPAREN PARAMS), \
                      const ContextHandle ctx = handle(context), __VA_ARGS__)
