// How the OpenMP runtime uses the scheduler. Outside the emulation (in a system library's
// constructor, or a forked child) every team has one thread, and these do nothing.
#pragma once

#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/threads/lock.hpp"
#include "sim/threads/wait_queue.hpp"

namespace shmemlab::sim::openmp {

inline bool is_emulating() { return running_task != nullptr; }

/// Notes progress, and perhaps lets others run.
inline void step() {
  if (is_emulating()) scheduler().step();
}

inline void wake(const void* object, std::size_t most = SIZE_MAX) {
  if (is_emulating()) threads::wake(object, most);
}

inline bool coin_flip() { return is_emulating() && this_job().chooser.one_in(2); }

/// A critical section, whose word is zero at first.
inline void enter_critical(const char* call, int& word, const char* kind) {
  if (is_emulating()) threads::Lock(word, kind, nullptr).acquire(call);
}

inline void leave_critical(int& word) {
  if (is_emulating()) threads::Lock(word, "", nullptr).release();
}

}  // namespace shmemlab::sim::openmp
