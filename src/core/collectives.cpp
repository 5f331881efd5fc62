#include "src/core/collectives.hpp"

#include "src/backend/misuse.hpp"
#include "src/collectives/host.hpp"
#include "src/core/context.hpp"
#include "src/core/requests.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/registration.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

/// rocSHMEM pushes, so its source is a local buffer. Ours is too, unless it `is_pulled`.
Symmetric locate_buffer(const Pe& pe, const Call& call, const Access& access,
                        bool is_pulled = false) {
  if (access.bytes == 0) return find_symmetric(pe, access.address);
  const Symmetric at = locate_if_symmetric(pe, call, access);
  const bool is_local = call.rocshmem() && !access.writes && !is_pulled;
  if (!is_local) check_shared(call, access, at);
  const bool registered = is_local && is_registered(pe, access.address);
  if (at.segment == Segment::none && !registered) {
    misuse(call, Rule::private_buffer, "{} is not a symmetric address: {} is {}", access.name,
           access.address, backend::describe_private(access.address));
  }
  return at;
}

Group group_of(const Pe& pe, const Call& call, const ActiveSet& set) {
  const Triplet members =
      active_set_members(call, set.start, set.log_stride, set.size, pe.job.size);
  Group group{TeamId::active_set, members, members.rank_of(static_cast<int>(pe.job.me))};
  if (group.rank == no_pe) {
    fatal_misuse(call, Rule::bad_pe, "the caller is not in {}", describe(group));
  }
  group.sync = locate_buffer(pe, call, {"pSync", set.sync, sizeof(long), alignof(long), true});
  return group;
}

void emit_collective(Pe& pe, const Call& call, const Collective& collective) {
  emit(pe, call,
       {Operation::collective,
        ContextHandle::invalid,
        {pe.job.me, collective.dest.at},
        collective.bytes()});
}

/// Builds one member's Collective, checking each argument as it is added.
class Builder {
 public:
  Builder(const Call& call, CollectiveKind kind, const Members& members)
      : call_(call), pe_(initialized_pe(call)), team_(members.team) {
    collective.kind = kind;
    collective.group =
        members.is_set ? group_of(pe_, call, members.set) : group_of(pe_, call, members.team);
  }

  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(collective.group.members.size);
  }

  /// Each buffer holds the given number of blocks of `operands.count` elements.
  void add_buffers(const Operands& operands, std::size_t dest_blocks, std::size_t source_blocks) {
    collective.type = operands.type;
    collective.count = operands.count;
    dest_bytes_ = add_buffer(collective.dest, "dest", operands.dest,
                             saturating_multiply(operands.count, dest_blocks));
    source_bytes_ = add_buffer(collective.source, "source", operands.source,
                               saturating_multiply(operands.count, source_blocks));
  }

  void add_blocks(const Operands& operands, const Blocks& dest, const Blocks& source) {
    collective.type = operands.type;
    collective.dest.blocks = &dest;
    collective.source.blocks = &source;
    add_buffer(collective.dest, "dest", operands.dest, dest.end(collective.group.members.size));
    add_buffer(collective.source, "source", operands.source,
               source.end(collective.group.members.size));
  }

  [[nodiscard]] bool in_place() const { return collective.dest.local == collective.source.local; }

  void forbid_overlap() const {
    if (overlap(collective.dest.local, dest_bytes_, collective.source.local, source_bytes_)) {
      misuse(call_, Rule::overlap, "dest and source overlap");
    }
  }

  /// A barrier completes a context first.
  [[nodiscard]] int run(std::optional<ContextHandle> completed = std::nullopt) const {
    Recording recording(pe_, call_, [&] {
      return entry_of(pe_, collective, team_, completed.value_or(ContextHandle::invalid));
    });
    if (completed) complete(pe_, call_, *completed);
    run_checked(pe_, call_, collective);
    if (recording) recording.end(result_of(collective));
    return 0;
  }

  [[nodiscard]] RequestHandle start() const {
    Recording recording(pe_, call_, [&] {
      trace::Entry entry = entry_of(pe_, collective, team_);
      entry.request.set(trace::Flags::nbi);
      return entry;
    });
    emit_collective(pe_, call_, collective);
    return recording.returning(start_request(pe_, call_, collective));
  }

  Collective collective;

 private:
  /// Returns the bytes from the buffer's first element to its last.
  std::size_t add_buffer(Buffer& buffer, std::string_view name, const void* address,
                         std::size_t count) const {
    const std::size_t element = size_of(collective.type);
    const std::size_t bytes =
        StridedRange{address, element, count, saturating_multiply(buffer.stride, element)}.extent();
    buffer.local = const_cast<void*>(address);
    buffer.at = locate_buffer(
        pe_, call_,
        {name, address, bytes, alignment_of(collective.type), &buffer == &collective.dest},
        collective.kind == CollectiveKind::reduce_scatter);
    return bytes;
  }

  const Call& call_;
  Pe& pe_;
  TeamHandle team_;
  std::size_t dest_bytes_ = 0;
  std::size_t source_bytes_ = 0;
};

Builder folding(const Call& call, CollectiveKind kind, const Members& members,
                const Operands& operands, ReduceOp op) {
  Builder builder(call, kind, members);
  builder.collective.op = op;
  const bool scatter = kind == CollectiveKind::reduce_scatter;
  builder.add_buffers(operands, 1, scatter ? builder.size() : 1);
  if (scatter || !builder.in_place()) builder.forbid_overlap();
  return builder;
}

Builder broadcasting(const Call& call, const Members& members, const Operands& operands, int root) {
  Builder builder(call, CollectiveKind::broadcast, members);
  Collective& collective = builder.collective;
  collective.root = checked_root(call, collective.group, root);
  // Only OpenSHMEM's team form writes the root's dest.
  const bool team_form = collective.group.id != TeamId::active_set && !call.rocshmem();
  collective.writes_root = team_form;
  builder.add_buffers(operands, 1, 1);
  if (!builder.in_place()) {
    builder.forbid_overlap();
  } else if (team_form && operands.count != 0) {
    warn(call, "dest is source; OpenSHMEM does not promise that a broadcast works in place");
  }
  return builder;
}

std::size_t checked_stride(const Call& call, std::ptrdiff_t stride, std::string_view name) {
  if (stride < 1) {
    fatal_misuse(call, Rule::bad_argument, "the {} stride is {}, but must be at least 1", name,
                 stride);
  }
  return static_cast<std::size_t>(stride);
}

}  // namespace

int checked_root(const Call& call, const Group& group, int root) {
  if (!group.members.has_rank(root)) {
    fatal_misuse(call, Rule::bad_pe, "the root is {}, but {} has ranks 0 to {}", root,
                 describe(group), group.members.size - 1);
  }
  return root;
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

int synchronize(const Call& call, const Members& members) {
  return Builder(call, CollectiveKind::sync, members).run();
}

int barrier(const Call& call, ContextHandle context, const Members& members) {
  return Builder(call, CollectiveKind::sync, members).run(context);
}

int broadcast(const Call& call, const Members& members, const Operands& operands, int root) {
  return broadcasting(call, members, operands, root).run();
}

RequestHandle start_broadcast(const Call& call, TeamHandle team, const Operands& operands,
                              int root) {
  return broadcasting(call, team, operands, root).start();
}

int collect(const Call& call, const Members& members, const Operands& operands) {
  Builder builder(call, CollectiveKind::collect, members);
  // The length of dest is known only once all members have called.
  builder.add_buffers(operands, 1, 1);
  builder.forbid_overlap();
  return builder.run();
}

int fcollect(const Call& call, const Members& members, const Operands& operands) {
  Builder builder(call, CollectiveKind::fcollect, members);
  builder.add_buffers(operands, builder.size(), 1);
  builder.forbid_overlap();
  return builder.run();
}

int alltoall(const Call& call, const Members& members, const Operands& operands,
             std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride) {
  Builder builder(call, CollectiveKind::alltoall, members);
  builder.collective.dest.stride = checked_stride(call, dest_stride, "dest");
  builder.collective.source.stride = checked_stride(call, source_stride, "source");
  builder.add_buffers(operands, builder.size(), builder.size());
  // Strided buffers may interleave without sharing an element.
  if (builder.in_place() || (dest_stride == 1 && source_stride == 1)) builder.forbid_overlap();
  return builder.run();
}

int alltoallv(const Call& call, TeamHandle team, const Operands& operands, const Blocks& dest,
              const Blocks& source) {
  Builder builder(call, CollectiveKind::alltoallv, team);
  builder.add_blocks(operands, dest, source);
  return builder.run();
}

int reduce(const Call& call, const Members& members, const Operands& operands, ReduceOp op) {
  return folding(call, CollectiveKind::reduce, members, operands, op).run();
}

RequestHandle start_reduce(const Call& call, TeamHandle team, const Operands& operands,
                           ReduceOp op) {
  return folding(call, CollectiveKind::reduce, team, operands, op).start();
}

int reduce_scatter(const Call& call, const Members& members, const Operands& operands,
                   ReduceOp op) {
  return folding(call, CollectiveKind::reduce_scatter, members, operands, op).run();
}

int inclusive_scan(const Call& call, const Members& members, const Operands& operands) {
  return folding(call, CollectiveKind::inscan, members, operands, ReduceOp::sum).run();
}

int exclusive_scan(const Call& call, const Members& members, const Operands& operands) {
  return folding(call, CollectiveKind::exscan, members, operands, ReduceOp::sum).run();
}

}  // namespace shmemlab
