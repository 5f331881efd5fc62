// The calls that link, and fail by name. Defining them also keeps a program from reaching a
// system's OpenMP runtime, whose threads would know nothing of ours.

#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

#define UNSUPPORTED(name, why) \
  SHMEMLAB_EXPORT void name() { \
    shmemlab::fatal_misuse(SHMEMLAB_THIS_CALL(), shmemlab::Rule::unsupported, why); \
  }
#define NOT_PROVIDED(name) UNSUPPORTED(name, "the emulator's OpenMP does not provide it")
#define NEEDS_TLS(name) \
  UNSUPPORTED(name, "threadprivate needs thread-local storage; drop -fnoopenmp-use-tls")
#define NEEDS_CLANG(name) \
  UNSUPPORTED(name, "this construct works only in code that shmemlab's drivers compile")

NOT_PROVIDED(omp_display_env)
NOT_PROVIDED(omp_set_affinity_format)
NOT_PROVIDED(omp_get_affinity_format)
NOT_PROVIDED(omp_display_affinity)
NOT_PROVIDED(omp_capture_affinity)
NOT_PROVIDED(__tgt_interop_init)
NOT_PROVIDED(__tgt_interop_use)
NOT_PROVIDED(__tgt_interop_destroy)

NEEDS_TLS(__kmpc_threadprivate_cached)
NEEDS_TLS(__kmpc_threadprivate_register)

NEEDS_CLANG(GOMP_doacross_post)
NEEDS_CLANG(GOMP_doacross_ull_post)
NEEDS_CLANG(GOMP_doacross_ull_wait)
NEEDS_CLANG(GOMP_doacross_wait)
NEEDS_CLANG(GOMP_error)
NEEDS_CLANG(GOMP_loop_doacross_dynamic_start)
NEEDS_CLANG(GOMP_loop_doacross_guided_start)
NEEDS_CLANG(GOMP_loop_doacross_runtime_start)
NEEDS_CLANG(GOMP_loop_doacross_start)
NEEDS_CLANG(GOMP_loop_doacross_static_start)
NEEDS_CLANG(GOMP_loop_ordered_start)
NEEDS_CLANG(GOMP_loop_start)
NEEDS_CLANG(GOMP_loop_ull_doacross_dynamic_start)
NEEDS_CLANG(GOMP_loop_ull_doacross_guided_start)
NEEDS_CLANG(GOMP_loop_ull_doacross_runtime_start)
NEEDS_CLANG(GOMP_loop_ull_doacross_start)
NEEDS_CLANG(GOMP_loop_ull_doacross_static_start)
NEEDS_CLANG(GOMP_loop_ull_ordered_start)
NEEDS_CLANG(GOMP_loop_ull_start)
NEEDS_CLANG(GOMP_offload_register)
NEEDS_CLANG(GOMP_offload_register_ver)
NEEDS_CLANG(GOMP_offload_unregister)
NEEDS_CLANG(GOMP_offload_unregister_ver)
NEEDS_CLANG(GOMP_parallel_end)
NEEDS_CLANG(GOMP_parallel_loop_dynamic_start)
NEEDS_CLANG(GOMP_parallel_loop_guided_start)
NEEDS_CLANG(GOMP_parallel_loop_runtime_start)
NEEDS_CLANG(GOMP_parallel_loop_static_start)
NEEDS_CLANG(GOMP_parallel_reductions)
NEEDS_CLANG(GOMP_parallel_sections_start)
NEEDS_CLANG(GOMP_parallel_start)
NEEDS_CLANG(GOMP_scope_start)
NEEDS_CLANG(GOMP_sections2_start)
NEEDS_CLANG(GOMP_target)
NEEDS_CLANG(GOMP_target_data)
NEEDS_CLANG(GOMP_target_data_ext)
NEEDS_CLANG(GOMP_target_end_data)
NEEDS_CLANG(GOMP_target_enter_exit_data)
NEEDS_CLANG(GOMP_target_ext)
NEEDS_CLANG(GOMP_target_update)
NEEDS_CLANG(GOMP_target_update_ext)
NEEDS_CLANG(GOMP_task_reduction_remap)
NEEDS_CLANG(GOMP_taskgroup_reduction_register)
NEEDS_CLANG(GOMP_taskgroup_reduction_unregister)
NEEDS_CLANG(GOMP_teams)
NEEDS_CLANG(GOMP_teams4)
NEEDS_CLANG(GOMP_warning)
NEEDS_CLANG(GOMP_workshare_task_reduction_unregister)
