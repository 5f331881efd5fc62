// OpenSHMEM's distributed locks.
#pragma once

#include "src/backend/call.hpp"

namespace shmemlab {

void set_lock(const Call& call, long* lock);
/// 0 if the caller now holds the lock, 1 if it is busy.
int test_lock(const Call& call, long* lock);
void clear_lock(const Call& call, long* lock);

}  // namespace shmemlab
