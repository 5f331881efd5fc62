// The omp_* routines for locks.

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"
#include "src/backend/misuse.hpp"

using namespace shmemlab;
using namespace shmemlab::sim::openmp;
using shmemlab::sim::threads::Lock;

namespace {

template <class AnyLock>
Lock view(AnyLock* lock) {
  return {lock->shmemlab_holder, "the lock", lock};
}

template <class AnyLock>
void release(const Call& call, AnyLock* lock) {
  if (!is_emulating()) return;
  if (view(lock).is_free()) fatal_misuse(call, Rule::bad_argument, "the lock is not set");
  view(lock).release();
}

bool is_held_by_this_task(const omp_nest_lock_t* lock) {
  return lock->shmemlab_task == &this_task();
}

int deepen(omp_nest_lock_t* lock) {
  lock->shmemlab_task = &this_task();
  return ++lock->shmemlab_depth;
}

}  // namespace

void omp_init_lock(omp_lock_t* lock) { *lock = {}; }
void omp_init_lock_with_hint(omp_lock_t* lock, omp_sync_hint_t /*hint*/) { *lock = {}; }
void omp_destroy_lock(omp_lock_t* lock) { *lock = {}; }

void omp_set_lock(omp_lock_t* lock) {
  if (is_emulating()) view(lock).acquire(__func__);
}

int omp_test_lock(omp_lock_t* lock) {
  return !is_emulating() || view(lock).try_acquire(__func__) ? 1 : 0;
}

void omp_unset_lock(omp_lock_t* lock) { release(SHMEMLAB_THIS_CALL(), lock); }

void omp_init_nest_lock(omp_nest_lock_t* lock) { *lock = {}; }
void omp_init_nest_lock_with_hint(omp_nest_lock_t* lock, omp_sync_hint_t /*hint*/) { *lock = {}; }
void omp_destroy_nest_lock(omp_nest_lock_t* lock) { *lock = {}; }

void omp_set_nest_lock(omp_nest_lock_t* lock) {
  if (is_emulating() && !is_held_by_this_task(lock)) view(lock).acquire(__func__);
  deepen(lock);
}

int omp_test_nest_lock(omp_nest_lock_t* lock) {
  const bool has_it =
      !is_emulating() || is_held_by_this_task(lock) || view(lock).try_acquire(__func__);
  return has_it ? deepen(lock) : 0;
}

void omp_unset_nest_lock(omp_nest_lock_t* lock) {
  if (--lock->shmemlab_depth > 0) return;
  lock->shmemlab_task = nullptr;
  release(SHMEMLAB_THIS_CALL(), lock);
}
