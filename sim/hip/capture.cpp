#include "sim/hip/capture.hpp"

#include <algorithm>
#include <set>

#include "sim/engine/process.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::hip {

struct Capture {
  std::uint64_t id = 0;
  hipStreamCaptureMode mode = hipStreamCaptureModeGlobal;
  std::uint32_t thread = 0;
  std::shared_ptr<Graph> graph;
  const Stream* origin = nullptr;
  /// Its streams, each with the nodes on which its next one will depend.
  std::map<Stream*, NodeList> frontiers;
  bool invalidated = false;
};

namespace {

struct Captures {
  std::uint64_t begun = 0;
  std::vector<std::shared_ptr<Capture>> active;
};

Captures& captures() { return PerProcess<Captures>::current(); }

[[noreturn]] void invalidate(Capture& capture, hipError_t error) {
  capture.invalidated = true;
  fail(error);
}

void invalidate_if(hipError_t error, FunctionRef<bool(const Capture&)> forbids) {
  bool forbidden = false;
  for (const std::shared_ptr<Capture>& capture : captures().active) {
    if (forbids(*capture)) forbidden = capture->invalidated = true;
  }
  require(!forbidden, error);
}

NodeList& frontier_of(const Stream& stream) {
  require(!stream.capture->invalidated, hipErrorStreamCaptureInvalidated);
  return stream.capture->frontiers[const_cast<Stream*>(&stream)];
}

void extend(NodeList& frontier, const NodeList& nodes) {
  for (hipGraphNode_t node : nodes) {
    if (std::ranges::count(frontier, node) == 0) frontier.push_back(node);
  }
}

/// Whether the null stream would have to wait for a stream that is capturing.
bool holds_up(const Stream& null) {
  const auto is_blocking = [&](const auto& member) {
    return member.first->blocking() && member.first->device == null.device;
  };
  return null.role == Stream::Role::null &&
         std::ranges::any_of(captures().active, [&](const auto& capture) {
           return std::ranges::any_of(capture->frontiers, is_blocking);
         });
}

void check_mode(hipStreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= hipStreamCaptureModeRelaxed);
}

void exchange_mode(hipStreamCaptureMode& mode) {
  check_mode(mode);
  std::swap(mode, this_host_thread().capture_mode);
}

void begin_capture(Stream& stream, hipStreamCaptureMode mode, std::shared_ptr<Graph> graph,
                   NodeList after) {
  require(stream.role != Stream::Role::null, hipErrorStreamCaptureUnsupported);
  check_mode(mode);
  require(stream.capture == nullptr, hipErrorIllegalState);
  Captures& all = captures();
  all.active.push_back(std::make_shared<Capture>(
      Capture{++all.begun, mode, running_task->number, std::move(graph), &stream}));
  stream.capture = all.active.back().get();
  stream.capture->frontiers[&stream] = std::move(after);
}

void begin_capture_to(Stream& stream, hipStreamCaptureMode mode, Graph& graph, GivenNodes after,
                      const hipGraphEdgeData* edges) {
  require(edges == nullptr, hipErrorNotSupported);
  require(after.first == nullptr || after.count != 0);
  begin_capture(stream, mode, graph.shared_from_this(), checked_nodes(graph, after));
}

std::shared_ptr<Capture> shared_capture(const Stream& stream) {
  return *std::ranges::find(captures().active, stream.capture, &std::shared_ptr<Capture>::get);
}

void dissolve(const std::shared_ptr<Capture>& capture) {
  for (const auto& [stream, frontier] : capture->frontiers) stream->capture = nullptr;
  std::erase(captures().active, capture);
}

/// Whether the origin's next node would come after the work of every stream.
bool is_joined(const Capture& capture, const NodeList& last) {
  std::set<hipGraphNode_t> before;
  for (NodeList unseen = last; !unseen.empty();) {
    const Node& node = node_of(unseen.back());
    unseen.pop_back();
    if (before.insert(node.handle).second)
      unseen.insert(unseen.end(), node.after.begin(), node.after.end());
  }
  return std::ranges::all_of(capture.frontiers, [&](const auto& member) {
    return std::ranges::all_of(member.second,
                               [&](hipGraphNode_t node) { return before.contains(node); });
  });
}

void end_capture(Stream& stream, hipGraph_t& result) {
  result = nullptr;
  require(stream.capture != nullptr, hipErrorIllegalState);
  const std::shared_ptr<Capture> capture = shared_capture(stream);
  require(capture->origin == &stream, hipErrorStreamCaptureUnmatched);
  require(capture->mode == hipStreamCaptureModeRelaxed || capture->thread == running_task->number,
          hipErrorStreamCaptureWrongThread);
  dissolve(capture);
  require(!capture->invalidated, hipErrorStreamCaptureInvalidated);
  require(is_joined(*capture, capture->frontiers[&stream]), hipErrorStreamCaptureUnjoined);
  result = give_to_program(capture->graph);
}

/// Where to put the answers that the program wants.
struct CaptureQuestions {
  unsigned long long* id = nullptr;
  hipGraph_t* graph = nullptr;
  const hipGraphNode_t** after = nullptr;
  std::size_t* count = nullptr;
};

void give_capture(const Stream& stream, hipStreamCaptureStatus& status, CaptureQuestions wanted) {
  require(!holds_up(stream), hipErrorStreamCaptureImplicit);
  status = hipStreamCaptureStatusNone;
  if (stream.capture == nullptr) return;
  status = hipStreamCaptureStatusInvalidated;
  if (stream.capture->invalidated) return;
  status = hipStreamCaptureStatusActive;
  if (wanted.id != nullptr) *wanted.id = stream.capture->id;
  if (wanted.graph != nullptr) *wanted.graph = stream.capture->graph->handle;
  if (wanted.after != nullptr) *wanted.after = frontier_of(stream).data();
  if (wanted.count != nullptr) *wanted.count = frontier_of(stream).size();
}

void move_frontier(const Stream& stream, GivenNodes after, unsigned flags) {
  require(stream.capture != nullptr, hipErrorIllegalState);
  require(flags <= hipStreamSetCaptureDependencies);
  const NodeList nodes = checked_nodes(*stream.capture->graph, after);
  if (flags == hipStreamSetCaptureDependencies) frontier_of(stream).clear();
  extend(frontier_of(stream), nodes);
}

}  // namespace

void enqueue(const Call& call, Stream& stream, Operation operation) {
  if (stream.capture != nullptr) {
    NodeList& frontier = frontier_of(stream);
    if (auto* kernel = std::get_if<op::Kernel>(&operation);
        kernel != nullptr && stream.device != stream.capture->origin->device)
      kernel->device = stream.device;
    frontier = {add_node(*stream.capture->graph, call, std::move(operation), frontier).handle};
    return;
  }
  if (holds_up(stream))
    warn(call, "the null stream is never captured, so this runs now and is not in the graph");
  submit(call, stream, Delay::mostly, action_of(call, std::move(operation)));
}

CapturePoint capture_point(const Stream& stream) {
  return {shared_capture(stream), frontier_of(stream)};
}

void join_capture(Stream& stream, const CapturePoint& point) {
  Capture& capture = *point.capture.lock();
  require(!capture.invalidated, hipErrorStreamCaptureInvalidated);
  if (stream.role == Stream::Role::null) invalidate(capture, hipErrorStreamCaptureImplicit);
  if (stream.capture != nullptr && stream.capture != &capture) {
    stream.capture->invalidated = true;
    invalidate(capture, hipErrorStreamCaptureMerge);
  }
  const NodeList nodes = checked_nodes(*capture.graph, {point.after.data(), point.after.size()});
  stream.capture = &capture;
  extend(frontier_of(stream), nodes);
}

void leave_capture(Stream& stream) {
  if (stream.capture == nullptr) return;
  if (stream.capture->origin == &stream) return dissolve(shared_capture(stream));
  std::exchange(stream.capture, nullptr)->frontiers.erase(&stream);
}

void drop_from_captures(hipGraphNode_t node) {
  for (const std::shared_ptr<Capture>& capture : captures().active) {
    for (auto& [stream, frontier] : capture->frontiers) std::erase(frontier, node);
  }
}

std::shared_ptr<Stream> uncaptured_stream(const Call& call, hipStream_t handle) {
  std::shared_ptr<Stream> stream = stream_of(call, handle);
  if (stream->capture != nullptr) invalidate(*stream->capture, hipErrorStreamCaptureUnsupported);
  return stream;
}

void check_capture_modes() {
  if (captures().active.empty()) return;
  const hipStreamCaptureMode mine = this_host_thread().capture_mode;
  if (mine == hipStreamCaptureModeRelaxed) return;
  invalidate_if(hipErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    if (capture.thread == running_task->number) return capture.mode != hipStreamCaptureModeRelaxed;
    return capture.mode == hipStreamCaptureModeGlobal && mine == hipStreamCaptureModeGlobal;
  });
}

void check_no_capture(hipError_t error) {
  invalidate_if(error, [](const Capture&) { return true; });
}

void check_not_captured(const CapturePoint& point) {
  if (const std::shared_ptr<Capture> capture = point.capture.lock())
    invalidate(*capture, hipErrorCapturedEvent);
}

SHMEMLAB_HIP_AND_SPT(hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode),
                     begin_capture(*stream_of(call, stream), mode, std::make_shared<Graph>(), {}))
SHMEMLAB_HIP_AND_SPT(hipStreamBeginCaptureToGraph,
                     (hipStream_t stream, hipGraph_t graph, const hipGraphNode_t* after,
                      const hipGraphEdgeData* edges, size_t count, hipStreamCaptureMode mode),
                     begin_capture_to(*stream_of(call, stream), mode, graph_of(graph),
                                      {after, count}, edges))
SHMEMLAB_HIP_AND_SPT(hipStreamEndCapture, (hipStream_t stream, hipGraph_t* graph),
                     end_capture(*stream_of(call, stream), given(graph)))
SHMEMLAB_HIP_AND_SPT(hipStreamIsCapturing, (hipStream_t stream, hipStreamCaptureStatus* status),
                     give_capture(*stream_of(call, stream), given(status), {}))
SHMEMLAB_HIP_AND_SPT(hipStreamGetCaptureInfo,
                     (hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id),
                     give_capture(*stream_of(call, stream), given(status), {id}))
SHMEMLAB_HIP_AND_SPT(hipStreamGetCaptureInfo_v2,
                     (hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id,
                      hipGraph_t* graph, const hipGraphNode_t** after, size_t* count),
                     give_capture(*stream_of(call, stream), given(status),
                                  {id, graph, after, count}))
SHMEMLAB_HIP_AND_SPT(hipStreamUpdateCaptureDependencies,
                     (hipStream_t stream, hipGraphNode_t* after, size_t count, unsigned flags),
                     move_frontier(*stream_of(call, stream), {after, count}, flags))
SHMEMLAB_HIP(hipThreadExchangeStreamCaptureMode, (hipStreamCaptureMode * mode),
             exchange_mode(given(mode)))

}  // namespace shmemlab::sim::hip
