#include "src/core/collectives.hpp"

#include "src/collectives/host.hpp"
#include "src/core/host_side.hpp"
#include "src/core/requests.hpp"

namespace shmemlab {
namespace {

void emit_collective(Pe& pe, const Call& call, const Collective& collective) {
  emit(pe, call,
       {Operation::collective,
        ContextHandle::invalid,
        {pe.job.me, collective.dest.at},
        collective.bytes()});
}

std::size_t checked_stride(const Call& call, std::ptrdiff_t stride, std::string_view name) {
  if (stride < 1) {
    fatal_misuse(call, Rule::bad_argument, "the {} stride is {}, but must be at least 1", name,
                 stride);
  }
  return static_cast<std::size_t>(stride);
}

}  // namespace

int call_collective(const Call& call, CollectiveKind kind, const Members& members,
                    const Operands& operands, ReduceOp op, int root, Buffer dest, Buffer source) {
  const HostSide side(call);
  side.run_exchange(rules::exchange_of(side, kind, Scope::thread, members, operands, op, root),
                    members.team, dest, source);
  return 0;
}

RequestHandle start_collective(const Call& call, CollectiveKind kind, TeamHandle team,
                               const Operands& operands, ReduceOp op, int root) {
  const HostSide side(call);
  const Collective collective = rules::checked(
      side, rules::exchange_of(side, kind, Scope::thread, team, operands, op, root), kind);
  OpenCall ticket{};
  if (side.is_traced()) {
    ticket = rules::begin_collective_record(side, Scope::thread, collective, team,
                                            ContextHandle::invalid, Completion::nbi);
  }
  emit_collective(side.pe, call, collective);
  const RequestHandle request = start_request(side.pe, call, collective);
  if (side.is_traced()) HostSide::end(ticket, {static_cast<std::uint64_t>(request)});
  return request;
}

void run_checked(Pe& pe, const Call& call, const Collective& collective) {
  emit_collective(pe, call, collective);
  carry_out(pe, call, collective);
}

void carry_out(const Pe& pe, const Call& call, const Collective& collective) {
  if (!call.on_device) backend::complete_ended_kernels(call);
  note(pe, call, stage_of(collective, Stage::giving));
  if (!backend::run_collective(call, collective)) algorithms::run(pe, call, collective);
  note(pe, call, stage_of(collective, Stage::taken));
}

int broadcast(const Call& call, const Members& members, const Operands& operands, int root) {
  return call_collective(call, CollectiveKind::broadcast, members, operands, ReduceOp::sum, root);
}

int alltoall(const Call& call, const Members& members, const Operands& operands,
             std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride) {
  const Buffer dest{.stride = checked_stride(call, dest_stride, "dest")};
  const Buffer source{.stride = checked_stride(call, source_stride, "source")};
  return call_collective(call, CollectiveKind::alltoall, members, operands, ReduceOp::sum, 0, dest,
                         source);
}

int reduce(const Call& call, const Members& members, const Operands& operands, ReduceOp op) {
  return call_collective(call, CollectiveKind::reduce, members, operands, op);
}

}  // namespace shmemlab
