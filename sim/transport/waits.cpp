#include "sim/transport/waits.hpp"

#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/transport/world.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

template <class Describer>
std::string with_view(Process& process, const Describer& describer) {
  return describer(
      MemoryView{[&](const void* address) { return describe_address(process, address); },
                 [&](const void* address, std::size_t bytes) {
                   return peek(memory_of(process, address).resident(), bytes);
                 }});
}

}  // namespace

std::string describe_values(Process& process, const Condition& condition) {
  return with_view(process,
                   [&](const MemoryView& memory) { return describe_values(memory, condition); });
}

std::string describe_wait(Process& process, const Awaited& awaited) {
  return with_view(process, [&](const MemoryView& memory) {
    return describe_wait(memory, awaited, process.world->member(awaited.peer).rank);
  });
}

}  // namespace shmemlab::sim
