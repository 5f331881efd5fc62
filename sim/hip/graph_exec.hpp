// Executable graphs. Each is a clone that only changes of parameters can reach.
#pragma once

#include "sim/hip/graph.hpp"

namespace shmemlab::sim::hip {

/// Gives a node another operation of the same type. A kernel keeps its attributes.
void set_operation(const Call& call, Node& node, Operation operation);
/// The same for the executable's copy of `original`. Launches that have been made do not change.
void update_node(const Call& call, hipGraphExec_t exec, hipGraphNode_t original,
                 Operation operation);
void copy_attributes(op::Kernel& to, const op::Kernel& from);

}  // namespace shmemlab::sim::hip
