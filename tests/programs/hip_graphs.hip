// Stream capture and graphs. A scenario that has a race is fixed by a second argument.
#include <hip/hip_runtime.h>
#include <rocshmem/rocshmem.hpp>

#include <atomic>
#include <thread>
#include <vector>

#include "tests/programs/hip_runtime.h"

using namespace rocshmem;

namespace {

const char* argument = nullptr;

__device__ int symbol[2];

__global__ void add(int* sum, int value) { atomicAdd(sum, value); }
__global__ void store(int* to, int value) { *to = value; }            // @store
__global__ void twice(int* to, const int* from) { *to = 2 * *from; }  // @twice
__global__ void meet(int* mine, int* other) {
  __hip_atomic_store(mine, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  while (__hip_atomic_load(other, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
  }
}

int value_at(const int* address) {
  int value = 0;
  OK(hipMemcpy(&value, address, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

int* zeroed_ints(size_t count) {
  int* ints = device_ints(count);
  OK(hipMemset(ints, 0, count * sizeof(int)));
  OK(hipDeviceSynchronize());
  return ints;
}

hipEvent_t new_event() {
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  return event;
}

void follow(hipStream_t later, hipStream_t earlier) {
  hipEvent_t event = new_event();
  OK(hipEventRecord(event, earlier));
  OK(hipStreamWaitEvent(later, event));
  OK(hipEventDestroy(event));
}

hipGraph_t new_graph() {
  hipGraph_t graph = nullptr;
  OK(hipGraphCreate(&graph, 0));
  return graph;
}

template <class Work>
hipGraph_t captured(hipStream_t stream, const Work& work) {
  hipGraph_t graph = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

hipGraphExec_t instance_of(hipGraph_t graph, unsigned long long flags = 0) {
  hipGraphExec_t exec = nullptr;
  OK(hipGraphInstantiateWithFlags(&exec, graph, flags));
  return exec;
}

void run(hipGraphExec_t exec, hipStream_t stream = nullptr) {
  OK(hipGraphLaunch(exec, stream));
  OK(hipStreamSynchronize(stream));
}

using Nodes = std::vector<hipGraphNode_t>;

Nodes nodes_of(hipGraph_t graph) {
  size_t count = 0;
  OK(hipGraphGetNodes(graph, nullptr, &count));
  Nodes nodes(count);
  OK(hipGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

size_t edges_of(hipGraph_t graph) {
  size_t count = 0;
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &count));
  return count;
}

hipGraphNode_t add_node(hipGraph_t graph, const Nodes& after, int* sum, int value) {
  void* arguments[] = {&sum, &value};
  const hipKernelNodeParams kernel{1, nullptr, reinterpret_cast<void*>(add), 1, arguments};
  hipGraphNode_t node = nullptr;
  OK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel));
  return node;
}

hipStreamCaptureStatus status_of(hipStream_t stream) {
  hipStreamCaptureStatus status{};
  OK(hipStreamIsCapturing(stream, &status));
  return status;
}

void capture() {
  hipStream_t stream = new_stream(0);
  hipStream_t side = new_stream(0);
  int* words = zeroed_ints(4);
  int input = 0;
  int output[3] = {};
  int calls = 0;
  hipGraph_t graph = captured(stream, [&] {
    OK(hipMemsetAsync(words, 0, 4 * sizeof(int), stream));
    OK(hipMemcpyAsync(words, &input, sizeof input, hipMemcpyHostToDevice, stream));
    EXPECT(status_of(side) == hipStreamCaptureStatusNone);
    follow(side, stream);
    EXPECT(status_of(side) == hipStreamCaptureStatusActive);
    twice<<<1, 1, 0, side>>>(words + 1, words);
    add<<<2, 3, 0, stream>>>(words + 2, 1);
    follow(stream, side);
    OK(hipMemcpyAsync(output, words, sizeof output, hipMemcpyDeviceToHost, stream));
    OK(hipLaunchHostFunc(stream, [](void* count) { ++*static_cast<int*>(count); }, &calls));
  });
  OK(hipDeviceSynchronize());
  EXPECT(calls == 0 && value_at(words + 2) == 0 && status_of(side) == hipStreamCaptureStatusNone);
  EXPECT(nodes_of(graph).size() == 6 && edges_of(graph) == 6);
  hipGraphExec_t exec = instance_of(graph);
  OK(hipGraphDestroy(graph));
  for (input = 1; input <= 3; ++input) {
    run(exec, input == 2 ? nullptr : side);
    EXPECT(output[0] == input && output[1] == 2 * input && output[2] == 6 && calls == input);
  }
  input = 9;
  OK(hipGraphLaunch(exec, stream));
  OK(hipGraphExecDestroy(exec));
  OK(hipStreamDestroy(stream));
  OK(hipDeviceSynchronize());
  EXPECT(output[1] == 18);
  FAILS(hipErrorInvalidValue, hipGraphLaunch(exec, nullptr));
}

void capture_errors() {
  hipStream_t stream = new_stream(0);
  hipStream_t other = new_stream(0);
  hipEvent_t event = new_event();
  int* word = zeroed_ints(1);
  hipGraph_t graph = nullptr;
  const auto ends_with = [&](hipError_t error, const auto& work) {
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    work();
    FAILS(error, hipStreamEndCapture(stream, &graph));
    EXPECT(graph == nullptr && status_of(stream) == hipStreamCaptureStatusNone);
  };
  const auto breaks = [&](hipError_t error, const auto& call) {
    ends_with(hipErrorStreamCaptureInvalidated, [&] {
      OK(hipEventRecord(event, stream));
      FAILS(error, call());
      EXPECT(status_of(stream) == hipStreamCaptureStatusInvalidated);
      FAILS(hipErrorStreamCaptureInvalidated, hipMemsetAsync(word, 1, 1, stream));
    });
  };
  FAILS(hipErrorStreamCaptureUnsupported,
        hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal));
  FAILS(hipErrorIllegalState, hipStreamEndCapture(stream, &graph));
  breaks(hipErrorStreamCaptureUnsupported, [&] { return hipStreamSynchronize(stream); });
  breaks(hipErrorStreamCaptureUnsupported, [&] { return hipStreamQuery(other); });
  breaks(hipErrorStreamCaptureUnsupported, [&] { return hipDeviceSynchronize(); });
  breaks(hipErrorStreamCaptureUnsupported, [&] { return hipFree(word); });
  breaks(hipErrorStreamCaptureUnsupported,
         [&] { return hipStreamWriteValue32(stream, word, 1, 0); });
  breaks(hipErrorStreamCaptureImplicit, [&] { return hipMemset(word, 1, 1); });
  breaks(hipErrorStreamCaptureImplicit, [&] { return hipStreamWaitEvent(nullptr, event); });
  breaks(hipErrorCapturedEvent, [&] { return hipEventSynchronize(event); });
  breaks(hipErrorStreamCaptureMerge, [&] {
    OK(hipStreamBeginCapture(other, hipStreamCaptureModeGlobal));
    return hipStreamWaitEvent(other, event);
  });
  FAILS(hipErrorStreamCaptureInvalidated, hipStreamEndCapture(other, &graph));
  ends_with(hipErrorStreamCaptureUnjoined, [&] {
    FAILS(hipErrorIllegalState, hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    follow(other, stream);
    add<<<1, 1, 0, other>>>(word, 1);
    FAILS(hipErrorStreamCaptureUnmatched, hipStreamEndCapture(other, &graph));
    std::thread([&] {
      FAILS(hipErrorStreamCaptureWrongThread, hipStreamEndCapture(stream, &graph));
    }).join();
  });
  OK(hipStreamBeginCapture(other, hipStreamCaptureModeGlobal));
  OK(hipStreamDestroy(other));
  EXPECT(value_at(word) == 0);
}

/// Prints whether an allocation succeeds, for each mode of a capture and of the thread.
void modes() {
  hipStream_t stream = new_stream(0);
  const auto all = {hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal,
                    hipStreamCaptureModeRelaxed};
  for (const bool same_thread : {true, false}) {
    for (const hipStreamCaptureMode of_capture : all) {
      for (hipStreamCaptureMode of_thread : all) {
        hipError_t allocated = hipSuccess;
        const auto allocate = [&] {
          void* memory = nullptr;
          OK(hipThreadExchangeStreamCaptureMode(&of_thread));
          allocated = hipMalloc(&memory, 1);
          OK(hipThreadExchangeStreamCaptureMode(&of_thread));
        };
        hipGraph_t graph = nullptr;
        OK(hipStreamBeginCapture(stream, of_capture));
        same_thread ? allocate() : std::thread(allocate).join();
        EXPECT((hipStreamEndCapture(stream, &graph) == hipSuccess) == (allocated == hipSuccess));
        putchar(allocated == hipSuccess ? 'y' : 'n');
      }
      putchar(' ');
    }
  }
}

void null_stream() {
  int* word = device_ints(1);
  hipGraph_t graph = captured(new_stream(0), [&] { add<<<1, 1>>>(word, 1); });  // @null_stream
  EXPECT(nodes_of(graph).empty() && value_at(word) == 1);
}

int* zeros(size_t count) {
  int* memory = device_ints(count);
  OK(hipMemset(memory, 0, count * sizeof(int)));
  OK(hipDeviceSynchronize());
  return memory;
}

void editing() {
  int* sum = zeros(1);
  hipGraph_t graph = new_graph();
  hipGraphNode_t first = add_node(graph, {}, sum, 1);
  hipGraphNode_t second = add_node(graph, {first}, sum, 10);
  hipGraphNode_t third = add_node(graph, {second}, sum, 100);
  hipGraphExec_t exec = nullptr;
  FAILS(hipErrorInvalidValue, hipGraphAddDependencies(graph, &first, &second, 1));
  OK(hipGraphAddDependencies(graph, &third, &first, 1));
  FAILS(hipErrorInvalidValue, hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  OK(hipGraphRemoveDependencies(graph, &third, &first, 1));

  hipGraph_t copy = nullptr;
  hipGraphNode_t node = nullptr;
  OK(hipGraphClone(&copy, graph));
  OK(hipGraphNodeFindInClone(&node, second, copy));
  FAILS(hipErrorInvalidValue, hipGraphAddEmptyNode(&node, copy, &first, 1));
  OK(hipGraphDestroyNode(node));
  FAILS(hipErrorInvalidValue, hipGraphDestroyNode(node));
  EXPECT(edges_of(copy) == 0 && edges_of(graph) == 2);

  hipGraphNode_t child = nullptr;
  OK(hipGraphAddChildGraphNode(&child, graph, &third, 1, copy));
  OK(hipGraphDestroy(copy));
  OK(hipGraphAddMemcpyNodeToSymbol(&node, graph, &child, 1, symbol, sum, sizeof(int), sizeof(int),
                                   hipMemcpyDeviceToDevice));
  int result = 0;
  OK(hipGraphAddMemcpyNodeFromSymbol(&node, graph, Nodes{node}.data(), 1, &result, symbol,
                                     sizeof result, sizeof(int), hipMemcpyDeviceToHost));
  FAILS(hipErrorInvalidValue,
        hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, sum, &result, 8, hipMemcpyHostToDevice));
  hipKernelNodeParams kernel{};
  OK(hipGraphKernelNodeGetParams(second, &kernel));
  EXPECT(*static_cast<int*>(kernel.kernelParams[1]) == 10);
  kernel.gridDim = 2;
  OK(hipGraphKernelNodeSetParams(second, &kernel));
  run(instance_of(graph));
  EXPECT(result == 121 + 101);

  hipStream_t stream = new_stream(0);
  OK(hipStreamBeginCaptureToGraph(stream, graph, &node, nullptr, 1, hipStreamCaptureModeGlobal));
  hipStreamCaptureStatus status{};
  const hipGraphNode_t* last = nullptr;
  size_t count = 0;
  OK(hipStreamGetCaptureInfo_v2(stream, &status, nullptr, &copy, &last, &count));
  EXPECT(copy == graph && count == 1 && *last == node);
  OK(hipStreamUpdateCaptureDependencies(stream, &first, 1, hipStreamAddCaptureDependencies));
  store<<<1, 1, 0, stream>>>(sum, 7);
  OK(hipStreamEndCapture(stream, &copy));
  OK(hipGraphNodeGetDependencies(nodes_of(graph).back(), nullptr, &count));
  run(instance_of(graph));
  EXPECT(count == 2 && value_at(sum) == 7);
}

void updating() {
  int* sum = device_ints(1);
  hipStream_t stream = new_stream(0);
  const auto adding = [&](int value, int kernels) {
    return captured(stream, [&] {
      OK(hipMemsetAsync(sum, 0, sizeof(int), stream));
      for (int i = 0; i < kernels; ++i) add<<<1, 1, 0, stream>>>(sum, value);
    });
  };
  hipGraph_t graph = adding(1, 2);
  hipGraphExec_t exec = instance_of(graph);
  hipGraphNode_t failed = nullptr;
  hipGraphExecUpdateResult result{};
  OK(hipGraphLaunch(exec, stream));
  OK(hipGraphExecUpdate(exec, adding(5, 2), &failed, &result));
  EXPECT(result == hipGraphExecUpdateSuccess && value_at(sum) == 2);
  FAILS(hipErrorGraphExecUpdateFailure, hipGraphExecUpdate(exec, adding(6, 3), &failed, &result));
  EXPECT(result == hipGraphExecUpdateErrorTopologyChanged);
  hipGraph_t changed = adding(7, 1);
  hipGraphNode_t empty = nullptr;
  OK(hipGraphAddEmptyNode(&empty, changed, &nodes_of(changed).back(), 1));
  FAILS(hipErrorGraphExecUpdateFailure, hipGraphExecUpdate(exec, changed, &failed, &result));
  EXPECT(result == hipGraphExecUpdateErrorNodeTypeChanged && failed == empty);
  run(exec);
  EXPECT(value_at(sum) == 10);

  const Nodes nodes = nodes_of(graph);
  const hipMemsetParams set{sum, sizeof(int), 1, 0, 1000, 1};
  OK(hipGraphExecMemsetNodeSetParams(exec, nodes[0], &set));
  FAILS(hipErrorInvalidValue, hipGraphExecMemsetNodeSetParams(exec, nodes[1], &set));
  OK(hipGraphNodeSetEnabled(exec, nodes[2], 0));
  run(exec);
  EXPECT(value_at(sum) == 1005);
  run(instance_of(graph));
  EXPECT(value_at(sum) == 2);

  const hipKernelNodeAttrValue window{.accessPolicyWindow = {.num_bytes = 1}};
  FAILS(hipErrorInvalidValue, hipGraphKernelNodeSetAttribute(
                                  nodes[2], hipKernelNodeAttributeAccessPolicyWindow, &window));
  OK(hipGraphDestroyNode(nodes[2]));
  FAILS(hipErrorInvalidValue, hipGraphNodeSetEnabled(exec, nodes[2], 1));
}

void events() {
  int* words = pinned_ints(2);
  hipStream_t producer = new_stream(hipStreamNonBlocking);
  hipStream_t consumer = new_stream(hipStreamNonBlocking);
  hipEvent_t stored = new_event();
  hipGraphExec_t produce = instance_of(captured(producer, [&] {
    store<<<1, 1, 0, producer>>>(words, 4);
    OK(hipEventRecordWithFlags(stored, producer, hipEventRecordExternal));
  }));
  hipGraphExec_t consume = instance_of(captured(consumer, [&] {
    OK(hipStreamWaitEvent(consumer, stored, hipEventWaitExternal));
    twice<<<1, 1, 0, consumer>>>(words + 1, words);
  }));
  OK(hipGraphLaunch(produce, producer));
  run(consume, consumer);
  EXPECT(words[1] == 8);
  OK(hipEventDestroy(stored));
  FAILS(hipErrorInvalidHandle, hipGraphLaunch(produce, producer));
}

void memory() {
  hipStream_t stream = new_stream(0);
  int* result = pinned_ints(1);
  int* scratch = nullptr;
  const auto computing = [&](bool frees) {
    return captured(stream, [&] {
      OK(hipMallocAsync(&scratch, 4096, stream));
      store<<<1, 1, 0, stream>>>(scratch, 21);
      twice<<<1, 1, 0, stream>>>(result, scratch);
      if (frees) OK(hipFreeAsync(scratch, stream));
    });
  };
  const auto used = [] {
    size_t bytes = 0;
    OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrUsedMemCurrent, &bytes));
    return bytes;
  };
  hipGraph_t graph = computing(true);
  hipGraphExec_t exec = instance_of(graph);
  hipGraphExec_t second = nullptr;
  FAILS(hipErrorNotSupported, hipGraphInstantiate(&second, graph, nullptr, nullptr, 0));
  run(exec);
  run(exec);
  EXPECT(*result == 42 && used() == 0);
  FAILS(hipErrorInvalidValue, hipFree(scratch));
  OK(hipGraphExecDestroy(exec));
  OK(hipGraphDestroy(graph));

  graph = computing(false);
  run(exec = instance_of(graph));
  FAILS(hipErrorInvalidValue, hipGraphLaunch(exec, stream));
  OK(hipFreeAsync(scratch, stream));
  run(exec, stream);
  OK(hipGraphExecDestroy(exec));
  run(exec = instance_of(graph, hipGraphInstantiateFlagAutoFreeOnLaunch));
  OK(hipGraphExecDestroy(exec));
  OK(hipGraphDestroy(graph));
  EXPECT(value_at(scratch) == 21 && used() == 4096);
  OK(hipFree(scratch));
  size_t room = 0;
  size_t total = 0;
  OK(hipMemGetInfo(&room, &total));
  EXPECT(room == total && used() == 0);
}

void user_objects() {
  std::atomic<int> destroyed = 0;
  hipUserObject_t object = nullptr;
  OK(hipUserObjectCreate(
      &object, &destroyed, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, 2,
      hipUserObjectNoDestructorSync));
  hipGraph_t graph = new_graph();
  OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
  hipGraphExec_t exec = instance_of(graph);
  OK(hipUserObjectRelease(object));
  OK(hipGraphDestroy(graph));
  hipStream_t stream = new_stream(0);
  int* gate = pinned_ints(1);
  OK(hipStreamWaitValue32(stream, gate, 1, hipStreamWaitValueEq));
  OK(hipGraphLaunch(exec, stream));
  OK(hipGraphExecDestroy(exec));
  EXPECT(destroyed == 0);
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  OK(hipStreamSynchronize(stream));
  EXPECT(destroyed == 1);
}

/// b follows a, and c follows nothing.
void order() {
  hipGraph_t graph = new_graph();
  const auto printing = [&](const char* text, const Nodes& after) {
    const hipHostNodeParams print{[](void* letter) { fputs(static_cast<char*>(letter), stdout); },
                                  const_cast<char*>(text)};
    hipGraphNode_t node = nullptr;
    OK(hipGraphAddHostNode(&node, graph, after.data(), after.size(), &print));
    return node;
  };
  printing("b", {printing("a", {})});
  printing("c", {});
  run(instance_of(graph));
}

/// Many forks, one after another, and then more branches than can run at once.
void large() {
  constexpr int rounds = 100;
  int* flags = zeros(2 * rounds + 1);
  hipStream_t stream = new_stream(0);
  hipStream_t side = new_stream(0);
  hipGraph_t graph = captured(stream, [&] {
    for (int* pair = flags + 1; pair < flags + 2 * rounds; pair += 2) {
      follow(side, stream);
      meet<<<1, 1, 0, stream>>>(pair, pair + 1);
      meet<<<1, 1, 0, side>>>(pair + 1, pair);
      follow(stream, side);
    }
  });
  run(instance_of(graph));
  graph = new_graph();
  for (int i = 0; i < 300; ++i) add_node(graph, {}, flags, 1);
  run(instance_of(graph));
  EXPECT(value_at(flags) == 300);
}

void missing_edge() {
  int* words = device_ints(2);
  hipStream_t stream = new_stream(0);
  hipStream_t side = new_stream(0);
  run(instance_of(captured(stream, [&] {
    follow(side, stream);
    store<<<1, 1, 0, stream>>>(words, 1);
    if (argument != nullptr) follow(side, stream);
    twice<<<1, 1, 0, side>>>(words + 1, words);
    follow(stream, side);
  })));
}

void stale_pointer() {
  int* word = device_ints(1);
  hipStream_t stream = new_stream(0);
  hipGraphExec_t exec = instance_of(captured(stream, [&] {
    OK(hipMemsetAsync(word, 0, sizeof(int), stream));  // @stale_pointer
  }));
  OK(hipFree(word));
  run(exec);
}

void drawing() {
  hipGraph_t graph = new_graph();
  add_node(graph, {add_node(graph, {}, nullptr, 1)}, nullptr, 2);
  OK(hipGraphDebugDotPrint(graph, argument, 0));
}

/// Each PE waits for its neighbour in one branch, and sends in the other.
void on_stream() {
  rocshmem_init();
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  auto* words = static_cast<int*>(rocshmem_calloc(2, sizeof(int)));
  auto* signal = static_cast<uint64_t*>(rocshmem_calloc(1, sizeof(uint64_t)));
  int* result = pinned_ints(1);
  hipStream_t stream = new_stream(0);
  hipStream_t side = new_stream(0);
  hipGraphExec_t exec = instance_of(captured(stream, [&] {
    OK(hipMemsetAsync(signal, 0, sizeof *signal, stream));
    rocshmem_barrier_all_on_stream(stream);
    follow(side, stream);
    rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 1, stream);
    twice<<<1, 1, 0, stream>>>(result, words + 1);
    add<<<1, 1, 0, side>>>(words, me + 1);
    rocshmem_putmem_signal_on_stream(words + 1, words, sizeof(int), signal, 1, ROCSHMEM_SIGNAL_SET,
                                     (me + 1) % pes, side);
    follow(stream, side);
  }));
  for (int round = 1; round <= 3; ++round) {
    run(exec, stream);
    EXPECT(*result == 2 * round * ((me + pes - 1) % pes + 1));
  }
  rocshmem_finalize();
}

void all() {
  for (auto* scenario :
       {memory, capture, capture_errors, editing, updating, events, user_objects, large, on_stream})
    scenario();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) argument = argv[2];
  SCENARIO(all);
  SCENARIO(modes);
  SCENARIO(null_stream);
  SCENARIO(order);
  SCENARIO(missing_edge);
  SCENARIO(stale_pointer);
  SCENARIO(drawing);
  SCENARIO(on_stream);
  return no_scenario(argc, argv);
}
