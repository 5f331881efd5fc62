// Stream capture: a capturing stream's work becomes the nodes of a graph. The rules for other calls
// meanwhile are ROCm's. A call that breaks one fails, and invalidates the captures that forbid it.
#pragma once

#include "sim/hip/graph.hpp"
#include "sim/hip/streams.hpp"

namespace shmemlab::sim::hip {

/// What an event that was recorded in a capture stands for.
struct CapturePoint {
  std::weak_ptr<Capture> capture;  ///< It expires when the capture ends.
  NodeList after;
};

/// Adds the operation to the stream's graph if it is capturing, and otherwise to its queue.
void enqueue(const Call& call, Stream& stream, Operation operation);
CapturePoint capture_point(const Stream& stream);
/// The stream's later work is captured, and depends on the point.
void join_capture(Stream& stream, const CapturePoint& point);
/// For a stream that is being destroyed.
void leave_capture(Stream& stream);
/// For a node that is being destroyed.
void drop_from_captures(hipGraphNode_t node);

/// The stream, for a call that cannot be captured.
std::shared_ptr<Stream> uncaptured_stream(const Call& call, hipStream_t handle);
/// For a call that a capture's mode may forbid, such as an allocation.
void check_capture_modes();
/// For a call that any capture forbids.
void check_no_capture(hipError_t error);
/// For the host's wait for an event.
void check_not_captured(const CapturePoint& point);

}  // namespace shmemlab::sim::hip
