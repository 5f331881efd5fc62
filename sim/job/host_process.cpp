// What sim/hooks/host_process.hpp declares, for an emulated PE.

#include "sim/hooks/host_process.hpp"

#include <map>

#include "sim/hip/memory.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/findings.hpp"
#include "sim/transport/direct_pointers.hpp"
#include "sim/transport/kernel_end.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::sim::host_process {
namespace {

std::optional<HeapMemory::Place> place_in_heap(const void* address) {
  const std::shared_ptr<World>& world = this_process().world;
  return world ? world->heap_memory.find(address) : std::nullopt;
}

/// HIP's calls fail outside a PE, as they do in a forked child on ROCm.
bool is_outside_pe() {
  static constinit bool has_warned = false;
  if (running_task == nullptr && the_job == nullptr && !std::exchange(has_warned, true))
    report({Finding::Kind::warning, describe_call_outside_pe("HIP") + "\n"});
  return running_task == nullptr;
}

}  // namespace

bool run_on_task(FunctionRef<void()> body) {
  if (is_outside_pe()) return false;
  body();
  return true;
}

hip::HostThread* host_thread() {
  if (is_outside_pe()) return nullptr;
  return &PerProcess<std::map<std::uint32_t, hip::HostThread>>::current()[running_task->number];
}

Task& spawn_stream(std::function<void()> body) {
  Task& task = this_job().spawn(this_process(), std::move(body));
  expose(this_process());
  return task;
}

void call_back(const Call& /*call*/, const std::function<void()>& function) { function(); }

void end_kernel() { note_kernel_end(); }

int launched_processes() { return this_job().options.pes; }

Identity identity() {
  const Process& process = this_process();
  return {static_cast<std::uint64_t>(node_of(process).start), process.rank, true};
}

std::string name_process(std::int32_t process) { return fmt::format("PE {}", process); }

void map_peer(Process& owner) { hold_pointer_into(owner); }

std::optional<std::uint64_t> static_position(const void* address) {
  constexpr unsigned offset_bits = 40;
  if (running_task == nullptr) return std::nullopt;
  const std::optional<StaticObject> object = backend::find_static(address);
  if (!object) return std::nullopt;
  return (static_cast<std::uint64_t>(object->at.segment) << offset_bits) + object->at.offset;
}

bool is_static_data(const void* address) { return this_job().image.find(address).has_value(); }

std::optional<Variable> find_variable(const void* address) {
  const std::optional<StaticObject> object = backend::find_static(address);
  if (!object || object->at.offset >= object->bytes) return std::nullopt;
  return Variable{object->bytes - object->at.offset, object->writable,
                  this_job().image.segment(object->at.segment).symbol != nullptr};
}

std::optional<std::span<std::byte>> find_in_heap(const void* address) {
  const std::optional<HeapMemory::Place> place = place_in_heap(address);
  if (!place) return std::nullopt;
  const Heap::Block* block = this_process().world->heap.find(place->offset);
  if (block == nullptr || !block->live()) return std::span<std::byte>{};
  return std::span(byte_at(const_cast<void*>(address), 0) - (place->offset - block->offset),
                   block->bytes);
}

bool check_in_heap(const Call& call, std::string_view name, const void* address,
                   std::size_t bytes) {
  const Pe& pe = this_process().pe;
  if (pe.init_depth == 0 || !backend::heap_offset(address)) return false;
  locate_if_symmetric(pe, call, {name, address, bytes});
  return true;
}

std::size_t heap_bytes_on_device() {
  const Pe& pe = this_process().pe;
  return pe.init_depth > 0 && pe.initialized.rocshmem() ? pe.heap_limit.value : 0;
}

void note_write(const void* address, std::size_t bytes) {
  const std::optional<HeapMemory::Place> place = place_in_heap(address);
  memory_of(place ? this_process().world->member(place->owner) : this_process(), address)
      .changed(bytes);
}

}  // namespace shmemlab::sim::host_process

bool shmemlab::backend::is_device_memory(const void* address) {
  return sim::hip::is_device_allocation(address);
}
