// The `__device__` variables, as the host names them.
#pragma once

#include "sim/hip/api.hpp"

namespace shmemlab::sim::hip {

enum class SymbolUse : std::uint8_t { read, write };

/// The address of these bytes of the symbol. Fails if it is none, or cannot be used so.
void* in_symbol(const Call& call, const void* symbol, std::size_t offset, std::size_t bytes,
                SymbolUse use);

}  // namespace shmemlab::sim::hip
