// The transport of the host's calls; see src/backend/transport.hpp.

#include "hw/job/job.hpp"
#include "hw/platform/words.hpp"
#include "hw/process/reports.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab {

/// All contexts share the network, so a fence or a quiet of one covers them all.
struct backend::Endpoint {};

namespace {

using namespace hw;

constexpr Aperture::CopyQueue program_queue = Aperture::CopyQueue::program;

/// Null unless one load or store of the host's does the transfer.
[[gnu::always_inline]] inline std::byte* near_word(Remote remote, const Shape& shape) {
  std::byte* near = the_job->memory.mapped(remote);
  return !the_job->gpu && shape.blocks == 1 && platform::is_word(near, shape.block_bytes) ? near
                                                                                          : nullptr;
}

// The network's threads must not touch the GPU's private memory, so the caller stages that.

void put_by_network(const Call& call, Remote dest, const void* source, const Shape& shape,
                    Completion completion) {
  Job& job = *the_job;
  if (!job.access.in_private_gpu_memory(source))
    return job.network->put(call, dest, source, shape, completion);
  stage_on_host(
      shape,
      [&](std::byte* buffer, std::size_t offset, const Shape& part) {
        job.access.copy(program_queue, buffer, byte_at(source, offset), part);
      },
      [&](const std::byte* buffer, std::size_t offset, const Shape& part) {
        job.network->put(call, {dest.pe, dest.at + offset}, buffer, part, Completion::blocking);
      });
}

void get_by_network(const Call& call, void* dest, Remote source, const Shape& shape,
                    Completion completion) {
  Job& job = *the_job;
  const auto fetch = [&](void* into, std::size_t offset, const Shape& part, Completion how) {
    const Network::Ticket ticket =
        job.network->get(call, into, {source.pe, source.at + offset}, part, how);
    if (how == Completion::blocking) job.network->await(call, ticket);
  };
  if (!job.access.in_private_gpu_memory(dest)) return fetch(dest, 0, shape, completion);
  stage_on_host(
      shape,
      [&](std::byte* buffer, std::size_t offset, const Shape& part) {
        fetch(buffer, offset, part, Completion::blocking);
      },
      [&](const std::byte* buffer, std::size_t offset, const Shape& part) {
        job.access.copy(program_queue, byte_at(dest, offset), buffer, part);
      });
}

// These are apart, so that the common cases need no stack frame. An operation on a near PE is
// complete on return, even if its proxy does the work: a later store to it would overtake a
// message.

[[gnu::noinline]] void put_anywhere(const Call& call, Remote dest, const void* source,
                                    const Shape& shape, Completion completion) {
  Job& job = *the_job;
  if (std::byte* reached = job.memory.reached_by_host(dest))
    return job.access.copy(program_queue, reached, source, shape);
  std::byte* near = job.memory.mapped(dest);
  if (near == nullptr) return put_by_network(call, dest, source, shape, completion);
  const auto send = [&](const Chunk& part) {
    put_by_network(call, {dest.pe, dest.at + part.dest_offset}, byte_at(source, part.source_offset),
                   part.shape, completion);
    job.network->quiet(call, dest.pe);
  };
  job.access.on_gpu(source) ? job.access.offer_copy(near, source, shape, send)
                            : send({0, 0, shape});
}

[[gnu::noinline]] void get_anywhere(const Call& call, void* dest, Remote source, const Shape& shape,
                                    Completion completion) {
  Job& job = *the_job;
  if (const std::byte* reached = job.memory.reached_by_host(source))
    return job.access.copy(program_queue, dest, reached, shape);
  const std::byte* near = job.memory.mapped(source);
  if (near == nullptr) return get_by_network(call, dest, source, shape, completion);
  const auto fetch = [&](const Chunk& part) {
    get_by_network(call, byte_at(dest, part.dest_offset),
                   {source.pe, source.at + part.source_offset}, part.shape, Completion::blocking);
  };
  job.access.on_gpu(dest) ? job.access.offer_copy(dest, near, shape, fetch) : fetch({0, 0, shape});
}

[[gnu::noinline]] std::uint64_t exchange_at_owner(const Call& call, Remote word,
                                                  const Atomic& atomic) {
  Network& network = *the_job->network;
  std::uint64_t old = 0;
  network.await(call, network.apply(call, word, atomic, &old));
  return old;
}

/// Null if only the owner's proxy may carry out an atomic on the word.
std::byte* near_atomic_word(const Call& call, const Job& job, Remote word) {
  std::byte* near = job.memory.mapped(word);
  if (word.at.segment != Segment::none)
    return job.memory.area(word.at.segment).on_gpu ? nullptr : near;
  if (job.access.on_gpu(near))
    fatal_misuse(call, Rule::not_symmetric,
                 "the host can make no atomic on a GPU's private memory");
  return near;
}

[[gnu::always_inline]] inline std::uint64_t modify_near(std::byte* address, const Atomic& atomic) {
  const std::uint64_t old = platform::apply(address, atomic);
  platform::acquire();
  return old;
}

/// The host's fences and quiets follow what finished kernels have issued. Null if nothing can be
/// under way.
Network* network_after_kernels(const Call& call, Job& job) {
  if (!job.has_far_pes) return nullptr;
  job.proxy->drain(call);
  return job.network.get();
}

bool is_met(const HostTransport& transport, const Awaited& awaited) {
  const Condition& condition = awaited.condition;
  if (awaited.purpose == Awaited::Purpose::all) return condition.met_at(transport, awaited.index);
  for (std::size_t index = 0; index < condition.count; ++index) {
    if (condition.includes(index) && condition.met_at(transport, index)) return true;
  }
  return false;
}

}  // namespace

void HostTransport::put(Remote dest, const void* source, const Shape& shape, Completion completion,
                        const Signal* signal) const {
  std::byte* word = near_word(dest, shape);
  if (word != nullptr && signal == nullptr)
    return platform::put_word(word, source, shape.block_bytes);
  put_anywhere(call_, dest, source, shape, completion);
  // The network keeps an atomic behind the earlier puts to its target, and a near one releases.
  if (signal != nullptr) post({dest.pe, signal->at}, signal->update);
}

void HostTransport::get(void* dest, Remote source, const Shape& shape,
                        Completion completion) const {
  if (const std::byte* word = near_word(source, shape))
    return platform::get_word(dest, word, shape.block_bytes);
  get_anywhere(call_, dest, source, shape, completion);
}

std::uint64_t HostTransport::exchange(Remote word, const Atomic& atomic) const {
  Job& job = *the_job;
  std::byte* near = near_atomic_word(call_, job, word);
  if (near == nullptr) return exchange_at_owner(call_, word, atomic);
  const std::uint64_t old = modify_near(near, atomic);
  if (job.crowded && atomic.applied_to(old) == old) note_polling();
  return old;
}

void HostTransport::post(Remote word, const Atomic& atomic, void* fetched) const {
  Job& job = *the_job;
  std::byte* near = near_atomic_word(call_, job, word);
  if (near != nullptr || (fetched != nullptr && job.access.in_private_gpu_memory(fetched))) {
    const std::uint64_t old =
        near != nullptr ? modify_near(near, atomic) : exchange_at_owner(call_, word, atomic);
    if (fetched != nullptr) job.access.copy(program_queue, fetched, &old, {atomic.bytes});
    return;
  }
  const Network::Ticket ticket = job.network->apply(call_, word, atomic, fetched);
  // The stores after a fence would overtake it.
  if (job.memory.mapped(word) != nullptr) job.network->await(call_, ticket);
}

void HostTransport::fence() const {
  platform::release();
  if (Network* network = network_after_kernels(call_, *the_job)) network->fence();
}

void HostTransport::fence(WorldPe /*target*/) const { fence(); }

void HostTransport::quiet() const {
  platform::full_fence();
  if (Network* network = network_after_kernels(call_, *the_job)) network->quiet(call_);
}

void HostTransport::quiet(WorldPe target) const {
  platform::full_fence();
  if (Network* network = network_after_kernels(call_, *the_job)) network->quiet(call_, target);
}

std::uint64_t HostTransport::load(const void* address, std::size_t bytes) {
  HostAccess& access = the_job->access;
  if (!access.on_gpu(address)) return load_word(address, bytes);
  std::uint64_t bits = 0;
  access.copy(program_queue, &bits, address, {bytes});
  return bits;
}

void HostTransport::await_change(const Awaited& awaited) const {
  wait_until(call_, [&] { return is_met(*this, awaited); }, [&] { return describe_wait(awaited); });
}

void HostTransport::wait_ended() {}

void HostTransport::tested(const Condition& /*condition*/) const { note_polling(); }

void* HostTransport::local(Symmetric at) { return the_job->memory.local(at); }

void* HostTransport::direct_pointer(const Call& /*call*/, Remote remote) {
  return the_job->memory.mapped(remote);
}

namespace backend {

Endpoint& open_endpoint() {
  static constinit Endpoint shared;
  return shared;
}

void close_endpoint(Endpoint& /*endpoint*/) {}

}  // namespace backend
}  // namespace shmemlab
