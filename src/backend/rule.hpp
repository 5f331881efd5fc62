// The named ways in which a program can break an API's rules.
#pragma once

#include <cstdint>

namespace shmemlab {

enum class Rule : std::uint8_t {
  before_init,
  bad_pe,
  not_symmetric,
  out_of_bounds,
  use_after_free,
  uninitialized,
  bad_free,
  null_pointer,
  misaligned,
  bad_operator,
  bad_argument,
  stale_team,
  stale_context,
  invalid_handle,
  predefined_handle,
  private_context,
  collective_mismatch,
  allocation_mismatch,
  buffer_mismatch,
  unfinished_collective,
  concurrent_collectives,
  private_buffer,
  overlap,
  lock_order,
  divergent_barrier,
  divergent_call,
  wrong_side,
  unordered_collectives,
  foreign_pointer,
  free_while_open,
  wrong_device,
  off_node_pointer,
  pageable_memory,
  unsupported,
};

inline constexpr unsigned rule_count = static_cast<unsigned>(Rule::unsupported) + 1;

}  // namespace shmemlab
