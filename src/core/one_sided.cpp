#include "src/core/one_sided.hpp"

#include <algorithm>
#include <cstring>

#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

/// The prologue of every one-sided call: the one place where a team's PE becomes a world PE. It is
/// inlined, since in production it costs more than the operation.
class Route {
 public:
  [[gnu::always_inline]] Route(const Call& call, ContextHandle handle, int target)
      : call_(call),
        pe_(initialized_pe(call)),
        handle_(handle),
        context_(usable_context(pe_, call, handle)),
        target_(world_pe(call, context_.members, target)) {}

  /// An empty transfer may have any address, null included. rocSHMEM adds the distance between two
  /// heaps to an address, so it also survives any address on the caller's own PE.
  [[nodiscard, gnu::always_inline]] Remote remote(const Access& access) const {
    return {target_,
            access.bytes == 0 ? Symmetric{} : locate(pe_, call_, access, target_ == pe_.job.me)};
  }

  [[gnu::always_inline]] void check_local(const Access& access) const {
    if (access.bytes != 0) shmemlab::check_local(pe_, call_, access);
  }

  [[nodiscard, gnu::always_inline]] HostTransport begin(Operation operation, Remote remote,
                                                        std::size_t bytes) const {
    emit(pe_, call_, {operation, handle_, remote, bytes});
    return {call_, *context_.endpoint};
  }

  [[nodiscard]] const Pe& pe() const { return pe_; }

 private:
  const Call& call_;
  Pe& pe_;
  ContextHandle handle_;
  Context context_;
  WorldPe target_;
};

bool is_private(Remote remote) {
  return remote.at.segment == Segment::none && remote.at.offset != 0;
}

/// An operation on private memory is over when its call returns. No trace has it, as none has the
/// program's own loads and stores.
[[gnu::cold]] void finish_privately(const HostTransport& transport, Remote own) {
  transport.quiet(own.pe);
}

[[gnu::always_inline]] inline bool is_empty_for_nobody(const Call& call, ContextHandle context,
                                                       const Shape& shape, int target) {
  return shape.bytes() == 0 &&
         !names_member(call, usable_context(initialized_pe(call), call, context).members, target);
}

Shape contiguous(Elements elements) {
  return {.block_bytes = saturating_multiply(elements.bytes_each, elements.count),
          .element_bytes = elements.bytes_each};
}

Shape strided(const Call& call, Elements block, const Strides& strides) {
  Shape shape = contiguous(block);
  shape.blocks = strides.blocks;
  if (shape.bytes() == 0) return shape;
  const auto in_bytes = [&](std::ptrdiff_t stride, std::string_view name) {
    if (stride < 1 || static_cast<std::size_t>(stride) < block.count) {
      fatal_misuse(call, Rule::bad_argument, "the {} stride is {}, but must be at least {}", name,
                   stride, block.count);
    }
    return saturating_multiply(static_cast<std::size_t>(stride), block.bytes_each);
  };
  shape.dest_stride = in_bytes(strides.dest, "dest");
  shape.source_stride = in_bytes(strides.source, "source");
  return shape;
}

/// No type needs more than a word's alignment to be moved.
std::size_t alignment_of(const Shape& shape) {
  return std::min(shape.element_bytes, sizeof(std::uint64_t));
}

[[gnu::always_inline]] inline Access dest_of(const void* dest, const Shape& shape) {
  return {"dest", dest, shape.dest_extent(), alignment_of(shape), true};
}

[[gnu::always_inline]] inline Access source_of(const void* source, const Shape& shape) {
  return {"source", source, shape.source_extent(), alignment_of(shape)};
}

[[gnu::always_inline]] inline Access word_of(const void* word, const Atomic& atomic) {
  using namespace std::string_view_literals;
  const bool writes = atomic.op != AtomicOp::fetch;
  return {writes ? "dest"sv : "source"sv, word, atomic.bytes, atomic.bytes, writes};
}

Signal checked_signal(const Call& call, const Route& route, const SignalArguments& signal,
                      const Access& dest) {
  const Atomic update = signal_update(call, signal.op, signal.value);
  const Symmetric at = route.remote({"sig_addr", signal.address, 8, 8, true}).at;
  if (overlap(signal.address, 8, dest.address, dest.bytes)) {
    misuse(call, Rule::overlap, "sig_addr lies inside dest");
  }
  return {at, update};
}

[[gnu::cold]] void put_privately(const HostTransport& transport, Remote dest, const void* source,
                                 const Shape& shape, const Signal* signal) {
  if (shape.bytes() != 0) transport.put(dest, source, shape, Completion::blocking);
  finish_privately(transport, dest);
  if (signal != nullptr) transport.post({dest.pe, signal->at}, signal->update);
  finish_privately(transport, dest);
}

[[gnu::always_inline]] inline void put_shape(const Call& call, ContextHandle context, void* dest,
                                             const void* source, const Shape& shape, int target,
                                             Completion completion,
                                             const SignalArguments* signal_arguments = nullptr) {
  if (signal_arguments == nullptr && is_empty_for_nobody(call, context, shape, target)) return;
  const Route route(call, context, target);
  const Remote remote = route.remote(dest_of(dest, shape));
  route.check_local(source_of(source, shape));
  Signal signal;
  if (signal_arguments != nullptr) {
    signal = checked_signal(call, route, *signal_arguments, dest_of(dest, shape));
  }
  const HostTransport transport = route.begin(Operation::put, remote, shape.bytes());
  if (is_private(remote) || is_private({remote.pe, signal.at})) [[unlikely]]
    return put_privately(transport, remote, source, shape,
                         signal_arguments != nullptr ? &signal : nullptr);
  const Recording recording(route.pe(), call, [&] {
    trace::Entry entry{trace::transfer_request(
        trace::Kind::put, context, remote.pe, remote.at, find_symmetric(route.pe(), source), shape,
        completion, signal_arguments != nullptr ? &signal : nullptr)};
    add_payload(route.pe(), entry, {source, shape.block_bytes, shape.blocks, shape.source_stride});
    return entry;
  });
  if (shape.bytes() != 0) {
    transport.put(remote, source, shape, completion,
                  signal_arguments != nullptr ? &signal : nullptr);
  } else if (signal_arguments != nullptr) {
    if (call.rocshmem()) warn_unportable(call, "rocSHMEM drops the signal of an empty put");
    transport.post({remote.pe, signal.at}, signal.update);
  }
}

[[gnu::always_inline]] inline void get_shape(const Call& call, ContextHandle context, void* dest,
                                             const void* source, const Shape& shape, int target,
                                             Completion completion) {
  if (is_empty_for_nobody(call, context, shape, target)) return;
  const Route route(call, context, target);
  const Remote remote = route.remote(source_of(source, shape));
  route.check_local(dest_of(dest, shape));
  const HostTransport transport = route.begin(Operation::get, remote, shape.bytes());
  if (is_private(remote)) [[unlikely]]
    return transport.get(dest, remote, shape, Completion::blocking);
  Recording recording(route.pe(), call, [&] {
    return trace::Entry{trace::transfer_request(trace::Kind::get, context, remote.pe,
                                                find_symmetric(route.pe(), dest), remote.at, shape,
                                                completion)};
  });
  if (const trace::Result* imposed = recording.imposed()) [[unlikely]] {
    std::memcpy(dest, &imposed->outcome.digest, shape.bytes());
  } else if (shape.bytes() != 0) {
    transport.get(dest, remote, shape, completion);
  }
  if (recording && completion == Completion::blocking) {
    recording.end(
        {{.digest = digest_of_own({dest, shape.block_bytes, shape.blocks, shape.dest_stride})}});
  }
}

}  // namespace

void put(const Call& call, ContextHandle context, void* dest, const void* source, Elements elements,
         int target, Completion completion) {
  put_shape(call, context, dest, source, contiguous(elements), target, completion);
}

void put_signal(const Call& call, ContextHandle context, void* dest, const void* source,
                Elements elements, const SignalArguments& signal, int target,
                Completion completion) {
  put_shape(call, context, dest, source, contiguous(elements), target, completion, &signal);
}

void put_strided(const Call& call, ContextHandle context, void* dest, const void* source,
                 Elements block, const Strides& strides, int target) {
  put_shape(call, context, dest, source, strided(call, block, strides), target,
            Completion::blocking);
}

void get(const Call& call, ContextHandle context, void* dest, const void* source, Elements elements,
         int target, Completion completion) {
  get_shape(call, context, dest, source, contiguous(elements), target, completion);
}

void get_strided(const Call& call, ContextHandle context, void* dest, const void* source,
                 Elements block, const Strides& strides, int target) {
  get_shape(call, context, dest, source, strided(call, block, strides), target,
            Completion::blocking);
}

void put_blocks(const Call& call, ContextHandle context, void* dest, const void* source,
                const Shape& shape, int target) {
  put_shape(call, context, dest, source, shape, target, Completion::blocking);
}

void get_blocks(const Call& call, ContextHandle context, void* dest, const void* source,
                const Shape& shape, int target) {
  get_shape(call, context, dest, source, shape, target, Completion::blocking);
}

std::uint64_t exchange_word(const Call& call, ContextHandle context, const void* word,
                            const Atomic& atomic, int target) {
  const Route route(call, context, target);
  const Remote remote = route.remote(word_of(word, atomic));
  const HostTransport transport = route.begin(Operation::atomic, remote, atomic.bytes);
  if (is_private(remote)) [[unlikely]]
    return transport.exchange(remote, atomic);
  Recording recording(route.pe(), call, [&] {
    return trace::Entry{trace::atomic_request(context, remote, atomic, true)};
  });
  const trace::Result* imposed = recording.imposed();
  const std::uint64_t old =
      imposed != nullptr ? imposed->outcome.digest : transport.exchange(remote, atomic);
  if (recording) recording.end({{.digest = old}});
  return old;
}

void update_word(const Call& call, ContextHandle context, const void* word, const Atomic& atomic,
                 int target) {
  const Route route(call, context, target);
  const Remote remote = route.remote(word_of(word, atomic));
  const HostTransport transport = route.begin(Operation::atomic, remote, atomic.bytes);
  if (is_private(remote)) [[unlikely]]
    return static_cast<void>(transport.exchange(remote, atomic));
  const Recording recording(route.pe(), call, [&] {
    return trace::Entry{trace::atomic_request(context, remote, atomic, false)};
  });
  transport.post(remote, atomic);
}

void exchange_word_nbi(const Call& call, ContextHandle context, void* fetched, const void* word,
                       const Atomic& atomic, int target) {
  const Route route(call, context, target);
  const Remote remote = route.remote(word_of(word, atomic));
  route.check_local({"fetch", fetched, atomic.bytes, atomic.bytes, true});
  const HostTransport transport = route.begin(Operation::atomic, remote, atomic.bytes);
  if (is_private(remote)) [[unlikely]] {
    transport.post(remote, atomic, fetched);
    return finish_privately(transport, remote);
  }
  Recording recording(route.pe(), call, [&] {
    trace::Entry entry{trace::atomic_request(context, remote, atomic, true)};
    entry.request.set(trace::Flags::nbi);
    entry.request.source = trace::spot_of(find_symmetric(route.pe(), fetched));
    return entry;
  });
  if (const trace::Result* imposed = recording.imposed()) [[unlikely]] {
    std::memcpy(fetched, &imposed->outcome.digest, atomic.bytes);
    return;
  }
  transport.post(remote, atomic, fetched);
  // A real network does not say when the value has come.
  if (recording && route.pe().job.production()) {
    transport.quiet(remote.pe);
    recording.end({{.digest = digest_of_own({fetched, atomic.bytes})}});
  }
}

void* direct_pointer(const Call& call, TeamHandle team_handle, const void* address, int target) {
  Pe& pe = initialized_pe(call);
  const std::optional<Team> team = find_team(pe, call, team_handle);
  if (!team || !names_member(call, team->in_world, target)) return nullptr;
  const WorldPe owner = world_pe(call, team->in_world, target);
  const Symmetric at = locate(pe, call, {"dest", address, 0}, true);
  if (at.segment == Segment::none) return owner == pe.job.me ? const_cast<void*>(address) : nullptr;
  Recording recording(pe, call, [&] { return trace::Entry{trace::pointer_request({owner, at})}; });
  void* pointer = HostTransport::direct_pointer({owner, at});
  recording.returning(pointer != nullptr);
  return pointer;
}

}  // namespace shmemlab
