// The host's table of contexts.
#pragma once

#include <cstddef>

#include "src/pe/pe.hpp"
#include "src/rules/calls.hpp"

namespace shmemlab {

void create_default_context(Pe& pe);

/// The invalid handle if the PE is at its limit.
ContextHandle open_context(Pe& pe, const Call& call, TeamHandle team, Triplet members,
                           bool is_private);
/// Completes its operations too.
void close_context(Pe& pe, const Call& call, ContextHandle handle);
void close_team_contexts(Pe& pe, const Call& call, TeamHandle team);
void close_all_contexts(Pe& pe, const Call& call);

/// usable_context() for all but the commonest case.
Context check_context(Pe& pe, const Call& call, ContextHandle handle);

/// A copy of a context that the calling thread may communicate on.
[[gnu::always_inline]] inline Context usable_context(Pe& pe, const Call& call,
                                                     ContextHandle handle) {
  const auto* entry = pe.contexts.find(handle);
  const bool plain = entry != nullptr && entry->live && entry->value.on_device == call.on_device &&
                     !entry->value.is_private;
  return plain ? entry->value : check_context(pe, call, handle);
}

/// The quiet that is part of another call.
void complete(Pe& pe, const Call& call, ContextHandle handle);
/// `visit` may wait.
void for_each_device_endpoint(Pe& pe, FunctionRef<void(backend::Endpoint&)> visit);
/// A quiet of all the contexts of the PE's kernels. The library need not be initialized.
void complete_kernel_operations();

}  // namespace shmemlab
