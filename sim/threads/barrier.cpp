#include <fmt/core.h>
#include <pthread.h>

#include <cerrno>
#include <climits>
#include <memory>

#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

struct [[gnu::may_alias]] Barrier {
  int size;
  int arrived;
  const std::shared_ptr<HappensBeforeToken>* round;  ///< On the stack of the last to have arrived.
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

Barrier& state_of(pthread_barrier_t* barrier) { return *reinterpret_cast<Barrier*>(barrier); }

}  // namespace

SHMEMLAB_EXPORT int pthread_barrier_init(pthread_barrier_t* barrier,
                                         const pthread_barrierattr_t* attributes,
                                         unsigned size) noexcept {
  if (running_task == nullptr) {
    return SHMEMLAB_SYSTEM(pthread_barrier_init)(barrier, attributes, size);
  }
  if (size == 0 || size > INT_MAX) return EINVAL;
  state_of(barrier) = {static_cast<int>(size), 0};
  return 0;
}

SHMEMLAB_EXPORT int pthread_barrier_destroy(pthread_barrier_t* barrier) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_barrier_destroy)(barrier);
  if (state_of(barrier).arrived != 0) return EBUSY;
  state_of(barrier) = {};
  return 0;
}

// Those that are woken do not look at the barrier again, so the first to leave may destroy it.
SHMEMLAB_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_barrier_wait)(barrier);
  Barrier& state = state_of(barrier);
  if (state.size <= 0) return EINVAL;
  std::shared_ptr<HappensBeforeToken> round;
  if (is_observed<events::TokenReleased>()) {
    round = state.arrived == 0 ? std::make_shared<HappensBeforeToken>() : *state.round;
    state.round = &round;
    round->release();
  }
  if (++state.arrived == state.size) {
    state.arrived = 0;
    if (round) round->acquire();
    after_signal(__func__, wake(barrier));
    return PTHREAD_BARRIER_SERIAL_THREAD;
  }
  const auto what = [&] {
    return fmt::format("waiting at the barrier {}, which {} of {} threads have reached",
                       name_object(barrier), state.arrived, state.size);
  };
  wait_at(barrier, {__func__, what});
  if (round) round->acquire();
  return 0;
}
