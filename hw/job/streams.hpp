// Which of a stream's collectives many blocks share.
#pragma once

#include "src/core/stream.hpp"

namespace shmemlab::hw {

/// Zero if one block is to make the call. Otherwise, that many blocks run device::move_on_stream()
/// between two syncs of the team. All members get the same answer.
unsigned blocks_for(const StreamWork& work);

inline StreamWork sync_around(const StreamWork& work) {
  return {.kind = StreamWork::Kind::sync, .team = work.team};
}

}  // namespace shmemlab::hw
