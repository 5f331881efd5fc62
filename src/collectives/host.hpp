// The algorithms, as the host runs them.
#pragma once

#include "src/backend/collective.hpp"

namespace shmemlab {
struct Pe;
}

namespace shmemlab::algorithms {

/// Carries out a sync or a data collective.
void run(const Pe& pe, const Call& call, const Collective& collective);

/// Readies the slot of a team that has ended for its next one.
void clear_scratch(const Pe& pe, const Call& call, const Group& team);

}  // namespace shmemlab::algorithms
