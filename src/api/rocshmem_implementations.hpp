// The implementations that only rocSHMEM's rows name.
#pragma once

#include "src/api/implementations.hpp"
#include "src/api/rocshmem_types.hpp"
#include "src/core/stream.hpp"
#include "src/core/symmetric_buffer.hpp"

namespace shmemlab::roc {

using rocshmem::rocshmem_init_attr_t;
using rocshmem::rocshmem_uniqueid_t;

/// Who may make a call.
enum class Callers : std::uint8_t { host, device, either };

/// The Call of an exported function, which learns here whether a kernel is the caller.
Call begin_call(const char* name, const void* site, Callers callers);

inline int status_of(bool succeeded) {
  return succeeded ? rocshmem::ROCSHMEM_SUCCESS : rocshmem::ROCSHMEM_ERROR;
}

int get_unique_id(rocshmem_uniqueid_t* id);
/// Ends the job unless get_unique_id() gave these bytes.
UniqueId read_unique_id(const Call& call, const rocshmem_uniqueid_t& bytes);
int set_unique_id(int rank, int size, const rocshmem_uniqueid_t* id,
                  rocshmem_init_attr_t* attributes);
void api_version(const Call& call, int* major_version, int* minor_version);
void vendor_version(const Call& call, int* major_version, int* minor_version, int* patch_version);
void vendor_name(const Call& call, char* name);
int new_context(const Call& call, TeamHandle team, rocshmem_ctx_t* context);
void* default_context_token();
int module_init(const Call& call, void* module);
/// The one of rocSHMEM's that moves data most as this job does.
rocshmem::BackendType backend_type(const Call& call);

int on_stream(const Call& call, void* stream, const StreamWork& work);

}  // namespace shmemlab::roc
