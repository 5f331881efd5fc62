// rocSHMEM's view of a NIC's queue pairs. Only its GDA backend has them, so these calls answer as
// they do with its IPC and reverse-offload backends.
#ifndef SHMEMLAB_ROCSHMEM_QP_INTROSPECT_HPP
#define SHMEMLAB_ROCSHMEM_QP_INTROSPECT_HPP

#include <stdint.h>

namespace rocshmem {

enum class QpInfoVendor : uint32_t { UNKNOWN, IONIC, BNXT, MLX5 };

struct QpInfo {
  uint64_t sq_buf, sq_prod, cq_buf, base_heap;
  uint32_t sq_depth, cq_depth, lkey, rkey, qpn;
  QpInfoVendor vendor;
  union {
    struct {
      uint64_t dbrec, bf;
    } mlx5;
    struct {
      uint64_t db, dbval, sq_mask, cq_mask;
      uint8_t udma_idx;
    } ionic;
    struct {
      uint64_t dbr;
    } bnxt;
  };
};

inline QpInfoVendor rocshmem_qp_introspect_provider() { return QpInfoVendor::UNKNOWN; }
inline bool rocshmem_qp_introspect_available() { return false; }
inline bool rocshmem_query_qp_info(int /*pe*/, int /*context*/, QpInfo* /*info*/) { return false; }

}  // namespace rocshmem

#endif
