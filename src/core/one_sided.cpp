#include "src/core/one_sided.hpp"

#include "src/core/host_side.hpp"
#include "src/rules/one_sided.hpp"

namespace shmemlab {
namespace {

Shape strided(const Call& call, Elements block, const Strides& strides) {
  Shape shape = rules::contiguous(block);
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

}  // namespace

void move_strided(const Call& call, Direction direction, ContextHandle context, void* dest,
                  const void* source, Elements block, const Strides& strides, int target) {
  move_blocks(call, context, direction, dest, source, strided(call, block, strides), target);
}

void move_blocks(const Call& call, ContextHandle context, Direction direction, void* dest,
                 const void* source, const Shape& shape, int target) {
  rules::transfer(
      call, {Scope::thread, direction, Completion::blocking, context, target, dest, source, shape});
}

void exchange_word_nbi(const Call& call, ContextHandle context, void* fetched, const void* word,
                       const Atomic& atomic, int target) {
  const HostSide side(call);
  const Context found = side.context(context);
  const Remote remote = rules::locate_word(side, found, word, atomic, target);
  side.check_local({"fetch", fetched, atomic.bytes, atomic.bytes, true});
  side.emit({Operation::atomic, context, remote, atomic.bytes});
  const HostTransport transport = side.transport(found, {});
  if (HostSide::is_private(remote.at)) [[unlikely]] {
    transport.post(remote, atomic, fetched);
    return side.complete_private(transport);
  }
  Recording recording(side.pe, call, [&] {
    trace::Entry entry{trace::atomic_request(context, remote, atomic, true)};
    entry.request.set(trace::Flags::nbi);
    entry.request.source = trace::spot_of(side.find_symmetric(fetched));
    return entry;
  });
  if (const trace::Result* imposed = recording.imposed()) [[unlikely]] {
    std::memcpy(fetched, &imposed->outcome.digest, atomic.bytes);
    return;
  }
  transport.post(remote, atomic, fetched);
  // A real network does not say when the value has come.
  if (recording && side.pe.job.production()) {
    transport.quiet(remote.pe);
    recording.end({{.digest = digest_of_own({fetched, atomic.bytes})}});
  }
}

}  // namespace shmemlab
