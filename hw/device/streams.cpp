#include "hw/device/library.hpp"
#include "hw/device/transport.hpp"

namespace shmemlab::device {

SHMEMLAB_KERNEL_CODE void run_on_stream(const Call& call, Scope scope, const StreamWork& work) {
  perform(call, scope, work);
  if (!state.has_far_pes) return;
  const ThreadGroup threads(scope);
  threads.converge();
  if (threads.rank() == 0) Transport::quiet();
}

}  // namespace shmemlab::device
