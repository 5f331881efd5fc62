#include "tools/trace/otf2/locations.hpp"

#include <algorithm>
#include <optional>

namespace shmemlab::trace::inspect {
namespace {

constexpr OTF2_RmaWinRef whole_window = 0;

std::optional<OTF2_CollectiveOp> collective_op_of(Kind kind) {
  switch (kind) {
    case Kind::sync:
    case Kind::barrier: return OTF2_COLLECTIVE_OP_BARRIER;
    case Kind::broadcast: return OTF2_COLLECTIVE_OP_BCAST;
    case Kind::collect: return OTF2_COLLECTIVE_OP_ALLGATHERV;
    case Kind::fcollect: return OTF2_COLLECTIVE_OP_ALLGATHER;
    case Kind::alltoall: return OTF2_COLLECTIVE_OP_ALLTOALL;
    case Kind::alltoallv: return OTF2_COLLECTIVE_OP_ALLTOALLV;
    case Kind::reduce: return OTF2_COLLECTIVE_OP_ALLREDUCE;
    case Kind::reduce_scatter: return OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK;
    case Kind::inscan: return OTF2_COLLECTIVE_OP_SCAN;
    case Kind::exscan: return OTF2_COLLECTIVE_OP_EXSCAN;
    case Kind::allocate:
    case Kind::reallocate: return OTF2_COLLECTIVE_OP_ALLOCATE;
    case Kind::deallocate: return OTF2_COLLECTIVE_OP_DEALLOCATE;
    default: return std::nullopt;
  }
}

OTF2_RmaAtomicType atomic_type_of(const SpooledCall& call) {
  const auto op = static_cast<AtomicOp>(call.op);
  if (op == AtomicOp::compare_swap) return OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
  if (call.received == 0) return OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
  if (op == AtomicOp::set) return OTF2_RMA_ATOMIC_TYPE_SWAP;
  return op == AtomicOp::add ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ADD
                             : OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
}

}  // namespace

LocationWriter::LocationWriter(OTF2_Archive* archive, OTF2_LocationRef location,
                               std::uint64_t end_of_run)
    : archive_(archive),
      writer_(OTF2_Archive_GetEvtWriter(archive, location)),
      attributes_(OTF2_AttributeList_New(), OTF2_AttributeList_Delete),
      end_of_run_(end_of_run) {}

std::uint64_t LocationWriter::reach(std::uint64_t time) {
  for (; !completions_.empty() && completions_.top().time <= time; completions_.pop()) {
    const Completion& due = completions_.top();
    (due.is_remote ? OTF2_EvtWriter_RmaOpCompleteRemote : OTF2_EvtWriter_RmaOpCompleteNonBlocking)(
        writer_, nullptr, due.time, whole_window, due.number);
  }
  return time;
}

void LocationWriter::add(const SpooledCall& call) {
  const std::uint64_t end = std::min(call.ended, end_of_run_);
  OTF2_AttributeList_AddUint64(attributes_.get(), event_attribute, call.number);
  OTF2_EvtWriter_Enter(writer_, attributes_.get(), reach(call.begun), call.site);
  if (call.kind >= Kind::put && call.kind <= Kind::atomic) {
    add_one_sided(call, end);
  } else if (call.kind >= Kind::set_lock && call.kind <= Kind::clear_lock) {
    add_lock(call, end);
  } else if (call.kind == Kind::wait) {
    OTF2_EvtWriter_RmaWaitChange(writer_, nullptr, call.begun, whole_window);
  } else if (const auto op = collective_op_of(call.kind); op && call.window != 0) {
    const bool completes = call.kind != Kind::sync;
    OTF2_EvtWriter_RmaCollectiveBegin(writer_, nullptr, call.begun);
    OTF2_EvtWriter_RmaCollectiveEnd(
        writer_, nullptr, reach(end), *op,
        OTF2_RMA_SYNC_LEVEL_PROCESS | (completes ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0), call.window,
        call.peer != no_pe ? static_cast<std::uint32_t>(call.peer) : OTF2_UNDEFINED_UINT32,
        call.sent, call.received);
  }
  OTF2_EvtWriter_Leave(writer_, nullptr, reach(end), call.site);
}

void LocationWriter::add_one_sided(const SpooledCall& call, std::uint64_t end) {
  const auto peer = static_cast<std::uint32_t>(call.peer);
  if (call.kind == Kind::atomic) {
    OTF2_EvtWriter_RmaAtomic(writer_, nullptr, call.begun, whole_window, peer, atomic_type_of(call),
                             call.sent, call.received, call.number);
  } else {
    (call.kind == Kind::put ? OTF2_EvtWriter_RmaPut : OTF2_EvtWriter_RmaGet)(
        writer_, nullptr, call.begun, whole_window, peer, call.sent + call.received, call.number);
  }
  const bool was_delivered = call.delivered != SpooledCall::unknown;
  const std::uint64_t done = was_delivered ? std::max(call.delivered, end) : end;
  if (call.nbi) {
    completions_.push({done, call.number, false});
  } else if (call.ended != SpooledCall::unknown) {
    OTF2_EvtWriter_RmaOpCompleteBlocking(writer_, nullptr, reach(end), whole_window, call.number);
  }
  if (was_delivered && call.kind != Kind::get) completions_.push({done, call.number, true});
}

// An OpenSHMEM lock belongs to no single PE.
void LocationWriter::add_lock(const SpooledCall& call, std::uint64_t end) {
  if (call.kind == Kind::clear_lock) {
    OTF2_EvtWriter_RmaReleaseLock(writer_, nullptr, call.begun, whole_window, OTF2_UNDEFINED_UINT32,
                                  call.lock);
    return;
  }
  const auto add_record = [&](auto record, std::uint64_t time) {
    record(writer_, nullptr, time, whole_window, OTF2_UNDEFINED_UINT32, call.lock,
           OTF2_LOCK_EXCLUSIVE);
  };
  add_record(
      call.kind == Kind::set_lock ? OTF2_EvtWriter_RmaRequestLock : OTF2_EvtWriter_RmaTryLock,
      call.begun);
  if (call.succeeded) add_record(OTF2_EvtWriter_RmaAcquireLock, reach(end));
}

std::uint64_t LocationWriter::close() {
  reach(end_of_run_);
  std::uint64_t records = 0;
  OTF2_EvtWriter_GetNumberOfEvents(writer_, &records);
  OTF2_Archive_CloseEvtWriter(archive_, writer_);
  return records;
}

}  // namespace shmemlab::trace::inspect
