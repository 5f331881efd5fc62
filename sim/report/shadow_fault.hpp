#pragma once

#include <optional>

namespace shmemlab::sim {

/// AddressSanitizer reads an address's shadow before the access, and for a wild address that read
/// is what faults. If so, this is the program's address; it may be rounded down to a word.
/// `context` is that of a signal handler.
std::optional<const void*> address_behind_shadow(const void* context);

}  // namespace shmemlab::sim
