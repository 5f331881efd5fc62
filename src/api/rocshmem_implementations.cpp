#include "src/api/rocshmem_implementations.hpp"

#include "src/backend/kernel.hpp"

namespace shmemlab::roc {

using namespace rocshmem;

Call begin_call(const char* name, const void* site, Callers callers) {
  const Call call{name, call_site(site), Dialect::rocshmem, backend::in_kernel()};
  if (callers == (call.on_device ? Callers::host : Callers::device)) {
    fatal_misuse(call, Rule::wrong_side, "only {} can make this call",
                 call.on_device ? "the host" : "a kernel");
  }
  return call;
}

namespace {

/// The bytes of a rocshmem_uniqueid_t.
struct SealedId {
  UniqueId id;
  std::uint64_t checksum;
};

std::uint64_t checksum_of(const UniqueId& id) {
  std::uint64_t sum = hash_of(id.number);
  for (const std::byte byte : id.place) sum = hash_of(sum, byte);
  return sum;
}

}  // namespace

int get_unique_id(rocshmem_uniqueid_t* id) {
  if (id == nullptr) return ROCSHMEM_ERROR;
  const UniqueId fresh = backend::new_unique_id();
  *id = std::bit_cast<rocshmem_uniqueid_t>(SealedId{fresh, checksum_of(fresh)});
  return ROCSHMEM_SUCCESS;
}

UniqueId read_unique_id(const Call& call, const rocshmem_uniqueid_t& bytes) {
  const auto [id, checksum] = std::bit_cast<SealedId>(bytes);
  if (checksum != checksum_of(id)) {
    fatal_misuse(call, Rule::bad_argument,
                 "the unique id is {}; give every rank all {} bytes that rocshmem_get_uniqueid "
                 "gave one of them",
                 bytes == rocshmem_uniqueid_t{} ? "all zeros" : "corrupt", bytes.size());
  }
  return id;
}

int set_unique_id(int rank, int size, const rocshmem_uniqueid_t* id,
                  rocshmem_init_attr_t* attributes) {
  if (id == nullptr || attributes == nullptr) return ROCSHMEM_ERROR;
  *attributes = {rank, size, *id, nullptr};
  return ROCSHMEM_SUCCESS;
}

void api_version(const Call& call, int* major_version, int* minor_version) {
  output(call, major_version, "major") = ROCSHMEM_MAJOR_VERSION;
  output(call, minor_version, "minor") = ROCSHMEM_MINOR_VERSION;
}

void vendor_version(const Call& call, int* major_version, int* minor_version, int* patch_version) {
  output(call, major_version, "major") = ROCSHMEM_VENDOR_MAJOR_VERSION;
  output(call, minor_version, "minor") = ROCSHMEM_VENDOR_MINOR_VERSION;
  output(call, patch_version, "patch") = ROCSHMEM_VENDOR_PATCH_VERSION;
}

void vendor_name(const Call& call, char* name) { copy_name(call, name, ROCSHMEM_VENDOR_STRING); }

/// rocSHMEM ignores a context's options.
int new_context(const Call& call, TeamHandle team, rocshmem_ctx_t* context) {
  rocshmem_ctx_t& result = output(call, context, "ctx");
  result = public_context(create_context(call, team, false), team);
  return status_of(result != ROCSHMEM_CTX_INVALID);
}

void* default_context_token() { return ROCSHMEM_CTX_DEFAULT.ctx_opaque; }

int module_init(const Call& call, void* module) {
  initialized_pe(call);
  return status_of(backend::prepare_module(call, module));
}

BackendType backend_type(const Call& call) {
  const Membership& job = initialized_pe(call).job;
  return job.node.size == job.size ? BackendType::IPC_BACKEND : BackendType::RO_BACKEND;
}

int on_stream(const Call& call, void* stream, const StreamWork& work) {
  initialized_pe(call);
  const bool only_meets =
      work.kind == StreamWork::Kind::barrier || work.kind == StreamWork::Kind::sync;
  if (only_meets && work.team == TeamHandle::invalid) return ROCSHMEM_SUCCESS;
  Call turn = call;
  turn.on_device = true;
  backend::submit(turn, stream, work);
  return ROCSHMEM_SUCCESS;
}

}  // namespace shmemlab::roc
