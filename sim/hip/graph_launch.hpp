// Running a graph: its nodes become work of the stream, and of branches beside the stream.
#pragma once

#include "sim/hip/graph.hpp"
#include "sim/hip/streams.hpp"

namespace shmemlab::sim::hip {

/// `frees_first` gives back the memory that an earlier launch has left allocated.
void launch_graph(const Call& call, Graph& graph, Stream& stream, bool frees_first);

}  // namespace shmemlab::sim::hip
