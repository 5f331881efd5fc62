// Non-blocking collectives. A thread of the library's own runs the blocking algorithm, so a request
// goes on while the program computes or waits for something else. A team's requests take turns at
// its sequences, in the order in which they were started, which is the same on all members.
#pragma once

#include "src/core/collectives.hpp"

namespace shmemlab {

struct Team;

/// For a collective that has been checked and emitted. It waits for nothing.
RequestHandle start_request(Pe& pe, const Call& call, const Collective& collective);

/// True if the collective has ended here. The handle then has too.
bool test_request(const Call& call, RequestHandle handle);
void wait_request(const Call& call, RequestHandle handle);

/// Waits for the team's requests. Their handles stay.
void end_requests(Pe& pe, const Call& call, const Team& team);
/// Waits for all, and forgets their handles.
void end_requests(Pe& pe, const Call& call);

}  // namespace shmemlab
