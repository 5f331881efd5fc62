#include "hw/device/library.hpp"
#include "hw/device/side.hpp"

namespace shmemlab::device {

SHMEMLAB_KERNEL_CODE void run_on_stream(const Call& call, Scope scope, const StreamWork& work) {
  perform(call, scope, work);
  if (!state.has_far_pes) return;
  const ThreadGroup threads(scope);
  threads.converge();
  if (threads.rank() == 0) Transport::quiet();
}

SHMEMLAB_KERNEL_CODE void move_on_stream(const Call& call, Scope scope, const StreamWork& work,
                                         unsigned block, unsigned blocks) {
  using Kind = CollectiveKind;
  const Kind kind = work.kind == StreamWork::Kind::reduce      ? Kind::reduce
                    : work.kind == StreamWork::Kind::broadcast ? Kind::broadcast
                                                               : Kind::alltoall;
  const Side<Call> side(call);
  const ThreadGroup threads(scope);
  const rules::Exchange exchange =
      rules::exchange_of(side, kind, scope, work.team, work.operands, work.op, work.peer);
  algorithms::move_directly(
      TeamThreads(call, Share{(block * threads.size()) + threads.rank(), blocks * threads.size()}),
      rules::checked(side, exchange, kind));
}

}  // namespace shmemlab::device
