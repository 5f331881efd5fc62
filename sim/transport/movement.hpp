// The data that the emulator's own collectives move.
#pragma once

#include "sim/transport/world.hpp"

namespace shmemlab::sim {

/// Whether the program's buffers take part.
bool moves_data(CollectiveKind kind);
/// A team's destruction and an empty operation need nothing from the other members.
bool needs_nobody(const Collective& c);

/// Moves the data that can move now that the caller of `mine` has arrived, and releases the members
/// that are then finished. `may_hold` lets `pending` keep a copy, so that a broadcast's root or a
/// scan's early ranks can leave.
void move_data(PendingCollective& pending, const Collective& mine, bool may_hold);

/// What member `from` of a broadcast, an fcollect or an all-to-all gives member `to`.
void send_block(const Collective& c, std::size_t from, const std::byte* source, std::size_t to,
                Memory dest);

}  // namespace shmemlab::sim
