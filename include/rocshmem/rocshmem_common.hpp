// rocSHMEM's types and constants, with the values that rocSHMEM gives them.
#ifndef SHMEMLAB_ROCSHMEM_COMMON_HPP
#define SHMEMLAB_ROCSHMEM_COMMON_HPP

#include <hip/hip_runtime.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include <rocshmem/rocshmem_config.h>
#include <array>

#define HAVE_EXTERNAL_MPI 1
#define ATTR_NO_INLINE

#define ROCSHMEM_MAJOR_VERSION 1
#define ROCSHMEM_MINOR_VERSION 4
#define ROCSHMEM_MAX_NAME_LEN 64
#define ROCSHMEM_VENDOR_MAJOR_VERSION 3
#define ROCSHMEM_VENDOR_MINOR_VERSION 7
#define ROCSHMEM_VENDOR_PATCH_VERSION 0
#define ROCSHMEM_VENDOR_STRING "rocSHMEM 3.7.0 (shmemlab)"
#define ROCSHMEM_UNIQUE_ID_BYTES 128

#if defined(__HIP_PLATFORM_NVIDIA__)
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#else
struct __half;
struct __hip_bfloat16;
#endif

namespace rocshmem {

// clang-format off
enum ROCSHMEM_STATUS { ROCSHMEM_SUCCESS, ROCSHMEM_ERROR };
enum ROCSHMEM_OP {
  ROCSHMEM_SUM, ROCSHMEM_MAX, ROCSHMEM_MIN, ROCSHMEM_PROD,
  ROCSHMEM_AND, ROCSHMEM_OR, ROCSHMEM_XOR, ROCSHMEM_REPLACE
};
enum ROCSHMEM_SIGNAL_OPS { ROCSHMEM_SIGNAL_SET, ROCSHMEM_SIGNAL_ADD };
enum rocshmem_cmps {
  ROCSHMEM_CMP_EQ, ROCSHMEM_CMP_NE, ROCSHMEM_CMP_GT,
  ROCSHMEM_CMP_GE, ROCSHMEM_CMP_LT, ROCSHMEM_CMP_LE
};
enum rocshmem_thread_ops {
  ROCSHMEM_THREAD_SINGLE, ROCSHMEM_THREAD_FUNNELED, ROCSHMEM_THREAD_WG_FUNNELED,
  ROCSHMEM_THREAD_SERIALIZED, ROCSHMEM_THREAD_MULTIPLE
};
enum rocshmem_team_configs { ROCSHMEM_TEAM_DEFAULT_CONFIGS, ROCSHMEM_TEAM_NUM_CONTEXTS };
enum class BackendType { GDA_BACKEND, RO_BACKEND, IPC_BACKEND };
enum ROCSHMEM_TILE_ELEMENT_TYPE {
  ROCSHMEM_TILE_ELEMENT_UNKNOWN, ROCSHMEM_TILE_ELEMENT_INT8, ROCSHMEM_TILE_ELEMENT_UINT8,
  ROCSHMEM_TILE_ELEMENT_INT16, ROCSHMEM_TILE_ELEMENT_UINT16, ROCSHMEM_TILE_ELEMENT_INT32,
  ROCSHMEM_TILE_ELEMENT_UINT32, ROCSHMEM_TILE_ELEMENT_INT64, ROCSHMEM_TILE_ELEMENT_UINT64,
  ROCSHMEM_TILE_ELEMENT_FLOAT, ROCSHMEM_TILE_ELEMENT_DOUBLE, ROCSHMEM_TILE_ELEMENT_SHORT,
  ROCSHMEM_TILE_ELEMENT_USHORT, ROCSHMEM_TILE_ELEMENT_INT, ROCSHMEM_TILE_ELEMENT_UINT,
  ROCSHMEM_TILE_ELEMENT_LONG, ROCSHMEM_TILE_ELEMENT_ULONG, ROCSHMEM_TILE_ELEMENT_LONGLONG,
  ROCSHMEM_TILE_ELEMENT_ULONGLONG
};
// clang-format on

constexpr uint64_t ROCSHMEM_TILE_ELEMENT_TYPE_SHIFT = 56;
constexpr uint64_t ROCSHMEM_TILE_ELEMENT_TYPE_MASK = 0xffULL << ROCSHMEM_TILE_ELEMENT_TYPE_SHIFT;

constexpr size_t ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE = 1024;
constexpr size_t ROCSHMEM_ATA_MAX_WRKDATA_SIZE = size_t{4} << 20U;
constexpr size_t ROCSHMEM_BARRIER_SYNC_SIZE = 256;
constexpr size_t ROCSHMEM_REDUCE_SYNC_SIZE = 256;
constexpr size_t ROCSHMEM_BCAST_SYNC_SIZE = 256;
constexpr size_t ROCSHMEM_ALLTOALL_SYNC_SIZE = 513;
constexpr size_t ROCSHMEM_FCOLLECT_SYNC_SIZE = 513;
constexpr size_t ROCSHMEM_SYNC_VALUE = 0;

constexpr int ROCSHMEM_CTX_ZERO = 0;
constexpr int ROCSHMEM_CTX_NOSTORE = 1;
constexpr int ROCSHMEM_CTX_SERIALIZED = 2;
constexpr int ROCSHMEM_CTX_WG_PRIVATE = 4;
constexpr int ROCSHMEM_CTX_SHARED = 8;

constexpr unsigned int ROCSHMEM_INIT_WITH_MPI_COMM = 0;
constexpr unsigned int ROCSHMEM_INIT_WITH_UNIQUEID = 1;

struct rocshmem_team_config_t {
  int num_contexts;
};

// Handles are numbers in the shape of pointers, so that a stale one is always recognised.
using rocshmem_team_t = uint64_t*;

struct rocshmem_ctx {
  void* ctx_opaque;
  void* team_opaque;

  __host__ __device__ bool operator==(const rocshmem_ctx& other) const {
    return ctx_opaque == other.ctx_opaque;
  }
  __host__ __device__ bool operator!=(const rocshmem_ctx& other) const { return !(*this == other); }
};
using rocshmem_ctx_t = rocshmem_ctx;

#if defined(__CUDA_ARCH__)
// nvcc lets kernels read no constant but a number.
__host__ __device__ inline rocshmem_team_t predefined_team(uintptr_t number) {
  return reinterpret_cast<rocshmem_team_t>(number);
}
__host__ __device__ inline rocshmem_ctx_t predefined_context(uintptr_t number) {
  return {predefined_team(number), predefined_team(number)};
}
#define ROCSHMEM_TEAM_INVALID predefined_team(0)
#define ROCSHMEM_TEAM_WORLD predefined_team(1)
#define ROCSHMEM_TEAM_SHARED predefined_team(2)
#define ROCSHMEM_CTX_INVALID predefined_context(0)
#define ROCSHMEM_CTX_DEFAULT predefined_context(1)
#else
uint64_t* const ROCSHMEM_TEAM_INVALID = nullptr;
uint64_t* const ROCSHMEM_TEAM_WORLD = reinterpret_cast<rocshmem_team_t>(1);
uint64_t* const ROCSHMEM_TEAM_SHARED = reinterpret_cast<rocshmem_team_t>(2);
const rocshmem_ctx_t ROCSHMEM_CTX_INVALID = {nullptr, nullptr};
const rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT = {reinterpret_cast<void*>(1),
                                             reinterpret_cast<void*>(1)};
#endif

// rocSHMEM has the teams once for each side. Here both sides have the same values.
namespace host {
#if defined(__CUDA_ARCH__)
using rocshmem::predefined_team;
#else
using rocshmem::ROCSHMEM_TEAM_SHARED;
using rocshmem::ROCSHMEM_TEAM_WORLD;
#endif
}  // namespace host
namespace device {
using namespace host;
}

using rocshmem_uniqueid_t = std::array<uint8_t, ROCSHMEM_UNIQUE_ID_BYTES>;

struct rocshmem_init_attr_t {
  int32_t rank;
  int32_t nranks;
  rocshmem_uniqueid_t uid;
  void* mpi_comm;
};

/// What the tile templates pass to the library.
struct erased_tile {
  static constexpr int max_rank = 8;
  enum Kind { other, signed_integer, unsigned_integer, floating, half, bfloat16 };
  struct Axis {
    ptrdiff_t start, boundary, dest_stride, source_stride;
  };

  void* dest;
  const void* source;
  size_t element_bytes;
  size_t alignment;
  Kind kind;
  int rank;
  const Axis* axes;
};

}  // namespace rocshmem

#endif
