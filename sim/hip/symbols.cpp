#include "sim/hip/symbols.hpp"

#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/variables.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

host_process::Variable find_symbol(const Call& call, const void* symbol) {
  if (const std::optional<DeviceVariable> variable = find_device_variable(symbol)) {
    require(symbol == variable->memory.data(), hipErrorInvalidSymbol);
    return {variable->memory.size(), variable->writable, true};
  }
  // Without a HIP source, a global becomes device memory by being named as a symbol.
  const std::optional<host_process::Variable> object = host_process::find_variable(symbol);
  if (!object || has_hip_source()) fail(hipErrorInvalidSymbol);
  // Otherwise only the templates know the symbol's size.
  if (object->exact) {
    adopt({MemoryKind::symbol, byte_at(const_cast<void*>(symbol), 0), object->bytes,
           current_device(), 0, call});
  }
  return *object;
}

}  // namespace

void* in_symbol(const Call& call, const void* symbol, std::size_t offset, std::size_t bytes,
                SymbolUse use) {
  const host_process::Variable object = find_symbol(call, symbol);
  require(use == SymbolUse::read || object.writable, hipErrorInvalidSymbol);
  require(saturating_add(offset, bytes) <= object.bytes);
  return byte_at(const_cast<void*>(symbol), offset);
}

SHMEMLAB_HIP(hipGetSymbolAddress, (void** pointer, const void* symbol),
             given(pointer) = in_symbol(call, symbol, 0, 0, SymbolUse::read))
SHMEMLAB_HIP(hipGetSymbolSize, (size_t* bytes, const void* symbol),
             given(bytes) = find_symbol(call, symbol).bytes)

}  // namespace shmemlab::sim::hip
