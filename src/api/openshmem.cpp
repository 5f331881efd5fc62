// Defines OpenSHMEM's functions: each `pshmem_` one from its row, and its `shmem_` twin as a weak
// alias.

#include <cstdlib>

#pragma GCC visibility push(default)
#include <pshmem.h>
#include <shmemx.h>
#pragma GCC visibility pop

#include "src/api/implementations.hpp"
#include "src/core/requests.hpp"

namespace shmemlab {
namespace {

static_assert(SHMEM_SYNC_SIZE >= sync_words);

TeamHandle handle(shmem_team_t team) { return std::bit_cast<TeamHandle>(team); }
ContextHandle handle(shmem_ctx_t context) { return std::bit_cast<ContextHandle>(context); }

template <int bits>
Operands words(void* dest, const void* source, std::size_t count) {
  return {dest, source, bits == 32 ? Scalar::uint32 : Scalar::uint64, count};
}

void query_thread(const Call& call, int* provided) {
  output(call, provided, "provided") = static_cast<int>(initialized_pe(call).thread_level);
}

int init_thread(const Call& call, int requested, int* provided) {
  if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
    fatal_misuse(call, Rule::bad_argument, "{} is no thread level", requested);
  }
  initialize(call, static_cast<ThreadLevel>(requested));
  query_thread(call, provided);
  return 0;
}

void query_initialized(const Call& call, int* initialized) {
  output(call, initialized, "initialized") = backend::this_pe(call).init_depth > 0 ? 1 : 0;
}

void finalize_at_exit(int status, void* site) {
  const Call call{"the finalize that start_pes implies", site};
  // A failing PE does not wait for the others.
  if (status == 0 && backend::this_pe(call).init_depth > 0) finalize(call);
}

void start_with_implicit_finalize(const Call& call) {
  if (backend::this_pe(call).init_depth > 0) return;
  initialize(call, ThreadLevel::single);
  on_exit(finalize_at_exit, const_cast<void*>(call.site));
}

void api_version(const Call& call, int* major_version, int* minor_version) {
  output(call, major_version, "major") = SHMEM_MAJOR_VERSION;
  output(call, minor_version, "minor") = SHMEM_MINOR_VERSION;
}

void vendor_name(const Call& call, char* name) { copy_name(call, name, SHMEM_VENDOR_STRING); }

int get_config(const Call& call, shmem_team_t team, long mask, shmem_team_config_t* config) {
  const std::optional<Team> found = find_team(initialized_pe(call), call, handle(team));
  if (!found) return -1;
  if ((mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) {
    output(call, config, "config").num_contexts = found->num_contexts;
  }
  return 0;
}

int new_context(const Call& call, TeamHandle team, long options, shmem_ctx_t* context) {
  shmem_ctx_t& result = output(call, context, "ctx");
  result =
      public_handle<shmem_ctx_t>(create_context(call, team, (options & SHMEM_CTX_PRIVATE) != 0));
  return result == SHMEM_CTX_INVALID ? 1 : 0;
}

int get_team(const Call& call, shmem_ctx_t context, shmem_team_t* team) {
  shmem_team_t& result = output(call, team, "team");
  result = public_handle<shmem_team_t>(context_team(call, handle(context)));
  return result == SHMEM_TEAM_INVALID ? -1 : 0;
}

int begin_collective(const Call& call, shmemx_request_t* request, CollectiveKind kind,
                     TeamHandle team, const Operands& operands, ReduceOp op, int root) {
  shmemx_request_t& result = output(call, request, "request");
  result = std::bit_cast<shmemx_request_t>(start_collective(call, kind, team, operands, op, root));
  return 0;
}

int request_test(const Call& call, shmemx_request_t* request) {
  if (!test_request(call, std::bit_cast<RequestHandle>(output(call, request, "request")))) return 0;
  *request = SHMEMX_REQUEST_NULL;
  return 1;
}

int request_wait(const Call& call, shmemx_request_t* request) {
  wait_request(call, std::bit_cast<RequestHandle>(output(call, request, "request")));
  *request = SHMEMX_REQUEST_NULL;
  return 0;
}

/// A session changes no semantics, so only its context is checked.
void accept_hint(const Call& call, ContextHandle context) { context_team(call, context); }

/// For the calls that the specification defines as doing nothing in the library itself: profiler
/// control, and cache management on coherent memory.
void no_effect(const Call& /*call*/) {}

}  // namespace
}  // namespace shmemlab

using namespace shmemlab;

// The assembler's name keeps the three untyped functions on `long` apart from their overloads.
#define DEFINE(R, NAME, PARAMS, PROLOGUE, ...) \
  R p##NAME PARAMS { \
    const Call call{#NAME, SHMEMLAB_THIS_SITE()}; \
    PROLOGUE; \
    return static_cast<R>(__VA_ARGS__); \
  } \
  [[gnu::weak, gnu::alias("p" #NAME), gnu::visibility("default")]] R weak_##NAME PARAMS __asm__( \
      #NAME);

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) DEFINE(R, shmem##N##OP, PARAMS, , __VA_ARGS__)
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  DEFINE(R, shmem##N##OP, PARAMS, const ContextHandle ctx = default_context, __VA_ARGS__) \
  DEFINE(R, shmem_ctx##N##OP, (shmem_ctx_t context, SHMEMLAB_UNPAREN PARAMS), \
         const ContextHandle ctx = handle(context), __VA_ARGS__)
#define UNPREFIXED_FN(R, NAME, PARAMS, ...) DEFINE(R, NAME, PARAMS, , __VA_ARGS__)

// NOLINTBEGIN: the signatures are the specification's, and the bodies come from the table.
extern "C" {
SHMEMLAB_OPENSHMEM_ROWS
SHMEMLAB_OPENSHMEM_UNTYPED_LONG_ROWS
SHMEMLAB_OPENSHMEM_UNPREFIXED_ROWS(UNPREFIXED_FN)
#undef SHMEMLAB_FN
#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) DEFINE(R, shmemx##N##OP, PARAMS, , __VA_ARGS__)
SHMEMLAB_EXTENSION_ROWS

void pshmem_global_exit(int status) {
  global_exit({"shmem_global_exit", SHMEMLAB_THIS_SITE()}, status);
}
[[gnu::weak, gnu::alias("pshmem_global_exit")]] void shmem_global_exit(int status);
}
// NOLINTEND
