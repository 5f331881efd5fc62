// The device library that ships, with AMD's platform, its queue and its collectives, as a program
// of the emulator. Each scenario reads data straight after the one call that must have ordered it.
//   job SCENARIO PES_PER_NODE [OMITTED_ORDERING]

#include <map>
#include <string>

#include "hw/device/team_threads.hpp"
#include "hw/device/trace_ring.hpp"
#include "hw/memory/copy_kernel.hpp"
#include "hw/memory/service_kernel.hpp"
#include "tests/programs/transport/omission.hpp"
#include "tests/programs/transport/pe.hpp"

namespace transport_test {

__device__ int omitted_ordering = -1;
__device__ bool reached_orderings[most_orderings];
__device__ WeakMemory weak_memory;

namespace {

constexpr device::Call call{"a test's call"};
constexpr ContextHandle ctx = ContextHandle::predefined;
constexpr unsigned wave = 64;
constexpr unsigned block = 2 * wave;
constexpr int at_least = rocshmem::ROCSHMEM_CMP_GE;

struct Heap {
  std::uint64_t flags[8];
  long data[8][block];
  long source[2][4 * block];
  long dest[2][4 * block];
};

__device__ int me() { return device::state.me; }
__device__ int pes() { return device::state.size; }
__device__ int next() { return (me() + 1) % pes(); }
__device__ int previous() { return (me() + pes() - 1) % pes(); }

__device__ void await(const std::uint64_t* flag, std::uint64_t value = 1) {
  wait_all(device::Call(call), condition(device::Call(call), flag, 1, nullptr, at_least, value));
}

/// PE 0 publishes rows to PE 1 in each way that there is, and PE 1 polls in each way.
__global__ void publish(Heap* heap) {
  const device::Call here = call;
  constexpr std::uint64_t one = 1;
  long row[4] = {7, 7, 7, 7};
  const auto send = [&](int index) { put(here, ctx, heap->data[index], row, {8, 4}, 1, nbi); };
  if (me() == 0) {
    send(0);
    fence(here, ctx);
    put_one(here, ctx, &heap->flags[0], one, 1);
    send(1);
    quiet(here, ctx);
    put_one(here, ctx, &heap->flags[1], one, 1);
    put_signal(here, ctx, heap->data[2], row, {8, 4}, {&heap->flags[2], 1, 1}, 1, blocking);
    send(3);
    barrier(here, ctx, own_team);
    put_one(here, ctx, &heap->flags[3], one, 1);
    if (auto* near = static_cast<long*>(direct_pointer(here, TeamHandle::world, heap->data[4], 1)))
      near[3] = 7;
    roc::system_fence(here, ctx);
    put_one(here, ctx, &heap->flags[4], one, 1);
    quiet(here, ctx);
  } else if (me() == 1) {
    await(&heap->flags[0]);
    REQUIRE(heap->data[0][3] == 7);
    while (get_one(here, ctx, &heap->flags[1], 1) == 0) continue;
    REQUIRE(heap->data[1][3] == 7);
    while (exchange(here, ctx, AtomicOp::fetch, &heap->flags[2], 0, 1) == 0) continue;
    REQUIRE(heap->data[2][3] == 7);
    await(&heap->flags[3]);
    REQUIRE(heap->data[3][3] == 7);
    await(&heap->flags[4]);
    REQUIRE(heap->data[4][3] == (device::state.first_neighbour == 0 ? 7 : 0));
  }
}

/// Lanes, waves and the block move data between the heap, shared memory and the next PE.
__global__ void move_data(Heap* heap) {
  const device::Call here = call;
  const unsigned thread = threadIdx.x;
  const Party world{Scope::group, ctx, TeamHandle::world};
  __shared__ long own[block];
  own[thread] = heap->source[0][thread] = (1000 * me()) + thread;
  __syncthreads();
  put_one(here, ctx, &heap->data[0][thread], own[thread], next());
  put(here, Scope::wave, ctx, &heap->data[1][thread / wave * wave], &own[thread / wave * wave],
      {8, wave}, next(), blocking);
  // One wave is still waiting for an answer when the other begins the block's put.
  for (int turn = 0; thread == wave && turn < 3; ++turn)
    REQUIRE(get_one(here, ctx, &heap->flags[1], next()) == 0);
  put(here, Scope::group, ctx, heap->data[2], heap->source[0], {8, block}, next(), nbi);
  update(here, ctx, AtomicOp::add, &heap->flags[0], 1, next());
  barrier(here, world);
  for (int row = 0; row < 3; ++row)
    REQUIRE(heap->data[row][thread] == (1000 * previous()) + thread);
  REQUIRE(signal_fetch(here, Scope::group, &heap->flags[0]) == block);
  get(here, Scope::group, ctx, own, heap->source[0], {8, block}, next(), blocking);
  REQUIRE(own[thread] == (1000 * next()) + thread);
  REQUIRE(get_one(here, ctx, &heap->source[0][thread], next()) == own[thread]);
  barrier(here, world);
}

/// The first threads of two waves take turns at `use`. Only a relaxed flag is between them, which
/// orders nothing.
template <class Use>
__device__ void take_turns(Heap* heap, const Use& use) {
  if (me() != 0 || threadIdx.x % wave != 0) return;
  const bool is_first = threadIdx.x == 0;
  while (!is_first && __atomic_load_n(&heap->flags[7], __ATOMIC_RELAXED) == 0) continue;
  use(is_first);
  if (is_first) __atomic_store_n(&heap->flags[7], 1, __ATOMIC_RELAXED);
}

/// Each transfer takes all the slots, so the second wave writes where the first has read.
__global__ void reuse_slots(Heap* heap) {
  take_turns(heap, [&](bool is_first) {
    const device::Call here = call;
    constexpr std::size_t words = 64;
    long own[words]{};
    put(here, ctx, heap->dest[is_first ? 0 : 1], own, {8, words}, 1, blocking);
    if (is_first) return get(here, ctx, own, heap->source[0], {8, words}, 1, blocking);
    quiet(here, ctx);
  });
}

/// The proxies read and write the heaps themselves: PE 0's after its stores, and PE 1's for one
/// wave while another waits for that.
__global__ void fetch_after_flag(Heap* heap) {
  const device::Call here = call;
  constexpr std::size_t words = 4 * block;
  const bool is_first = threadIdx.x == 0;
  if (me() == 0 && is_first) {
    heap->source[1][words - 1] = 7;
    put(here, ctx, heap->dest[1], heap->source[1], {8, words}, 1, blocking);
    heap->source[0][words - 1] = 7;
    update(here, ctx, AtomicOp::set, heap->flags, 1, 1);
    quiet(here, ctx);
  }
  if (me() != 1 || threadIdx.x % wave != 0) return;
  if (is_first) {
    await(heap->flags);
    get(here, ctx, heap->dest[0], heap->source[0], {8, words}, 0, nbi);
    __atomic_store_n(&heap->flags[7], 1, __ATOMIC_RELAXED);
    return static_cast<void>(barrier(here, ctx, own_team));
  }
  while (__atomic_load_n(&heap->flags[7], __ATOMIC_RELAXED) == 0) continue;
  // By then the barrier has settled the get, so the quiet needs no command.
  for (const auto start = wall_clock64(); wall_clock64() - start < 1'000'000;) platform::rest();
  quiet(here, ctx);
  REQUIRE(heap->dest[0][words - 1] == 7);
}

__global__ void share_staging(Heap* heap) {
  take_turns(heap, [](bool is_first) {
    const device::TeamThreads threads(device::Call(call), Scope::thread);
    std::byte* buffer = threads.borrow(1);
    *buffer = static_cast<std::byte>(is_first);
    threads.give_back(buffer);
  });
}

/// Near kernels and the owner's proxy count on one word, and whoever is last reads all that the
/// others stored before they counted.
__global__ void count_together(Heap* heap) {
  const device::Call here = call;
  constexpr std::uint64_t rounds = 6;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    put_one(here, ctx, &heap->data[me()][round], 7L, 0);
    fence(here, ctx);
    if (exchange(here, ctx, AtomicOp::add, &heap->flags[round], 1, 0) + 1 != unsigned(pes()))
      continue;
    long stored[4];
    for (int pe = 0; pe < pes() && device::state.first_neighbour == 0; ++pe)
      stored[pe] =
          *static_cast<long*>(direct_pointer(here, TeamHandle::world, &heap->data[pe][round], 0));
    REQUIRE(device::state.first_neighbour != 0 || stored[pes() - 1] == 7);
  }
  barrier(here, ctx, TeamHandle::world);
  REQUIRE(get_one(here, ctx, &heap->flags[rounds - 1], 0) == unsigned(pes()));
  barrier(here, ctx, TeamHandle::world);
}

/// Reads what a near PE stored in its own heap before the last collective.
__device__ void check_stored(const long* word, int pe) {
  const auto* near =
      static_cast<long*>(direct_pointer(device::Call(call), TeamHandle::world, word, pe));
  REQUIRE(near == nullptr || *near == 7);
}

__global__ void run_collectives(Heap* heap, std::size_t count) {
  const device::Call here = call;
  const Party party{Scope::group, ctx, TeamHandle::world};
  long* dest = heap->dest[0];
  const Operands data = operands(dest, heap->source[0], count);
  const auto fill = [&](long value) {
    __syncthreads();
    for (std::size_t index = threadIdx.x; index < count * pes(); index += blockDim.x)
      heap->source[0][index] = value;
    __syncthreads();
  };
  fill(me() + 1);
  if (threadIdx.x == 0) heap->data[0][0] = 7;
  reduce(here, party, data, ReduceOp::sum);
  REQUIRE(dest[count - 1] == pes() * (pes() + 1) / 2);
  for (int pe = 0; threadIdx.x == 0 && pe < pes(); ++pe) check_stored(heap->data[0], pe);

  synchronize(here, party);
  fill(10 + me());
  broadcast(here, party, data, 1);
  REQUIRE(me() == 1 || dest[count - 1] == 11);
  fill(20 + me());
  alltoall(here, party, data);
  REQUIRE(dest[(count * pes()) - 1] == 20 + pes() - 1);
  synchronize(here, party);
  fill(30 + me());
  fcollect(here, party, data);
  REQUIRE(dest[(count * pes()) - 1] == 30 + pes() - 1);
  barrier(here, party);
}

/// Another word, whose long waits have the same record.
__host__ __device__ std::uint64_t* sharing_record_with(Heap* heap, const std::uint64_t* word) {
  const auto record = [](const void* at) {
    return scramble(address_of(at)) % device::max_long_waits;
  };
  auto* other = reinterpret_cast<std::uint64_t*>(heap->dest);
  while (record(other) != record(word)) ++other;
  return other;
}

__global__ void report(Heap* heap) {
  take_turns(heap, [&](bool is_first) {
    if (!is_first) return await(sharing_record_with(heap, heap->flags), 2);
    fence(device::Call(call), ctx, 99);
    await(heap->flags);
  });
}

void read_reports(RealPe& pe) {
  Heap* heap = pe.start<Heap>();
  report<<<1, block>>>(heap);
  const device::Fault& warning = pe.state.mailbox->warnings[static_cast<int>(Rule::bad_pe)];
  for (std::uint64_t ready = 0; ready == 0;)
    platform::get_word(&ready, &warning.ready, sizeof ready);
  REQUIRE(warning.details[0].bits == 99);
  const device::LongWait& wait =
      pe.state.mailbox->waits[scramble(address_of(heap->flags)) % device::max_long_waits];
  for (std::uint64_t wanted = 1; wanted <= 2; ++wanted) {
    while (__atomic_load_n(&wait.serial, __ATOMIC_ACQUIRE) != (2 * wanted) - 1) continue;
    REQUIRE(wait.wanted == wanted);
    __atomic_store_n(wanted == 1 ? heap->flags : sharing_record_with(heap, heap->flags), wanted,
                     __ATOMIC_RELEASE);
  }
}

/// The first wave has to wait for the host, and the second learns from it that there is room.
__global__ void make_calls(Heap* heap) {
  take_turns(heap, [&](bool is_first) {
    for (int turn = 0; turn < (is_first ? 5 : 1); ++turn)
      direct_pointer(device::Call(call), TeamHandle::world, heap, 0);
  });
}

void take_trace(RealPe& pe) {
  constexpr unsigned slots = 8;
  pe.state.trace = {pinned<device::TraceSlot>(slots), slots, pinned<device::TraceMailbox>(),
                    pinned<device::TraceCounters>(), INT64_MAX};
  make_calls<<<1, block>>>(pe.start<Heap>());
  while (__atomic_load_n(&pe.state.trace.counters->tickets, __ATOMIC_RELAXED) <= slots) continue;
  for (std::uint64_t pointers = 0; pointers < 6;) {
    device::take_parts(pe.state.trace, [&](const device::TraceSlot& slot) {
      if (slot.part.kind == device::TracePart::Kind::end) pointers += slot.words[0];
    });
  }
}

__global__ void copy_slices(device::BulkCopy copy) {
  device::copy_slice(copy, Scope::group, blockIdx.x);
  if (threadIdx.x == 0) drain_store_buffer();
}

__global__ void serve(device::TaskRing* ring) {
  __shared__ device::TaskWindow window;
  device::serve_tasks(*ring, window, Scope::group);
}

/// All that a CopyKernel and a ServiceKernel need.
struct CopyingGpu : hw::Gpu {
  std::shared_ptr<std::byte> allocate(Memory /*memory*/, std::size_t bytes) override {
    return {pinned<std::byte>(bytes), [](std::byte* /*kept*/) {}};
  }
  void launch_copy(const device::BulkCopy& copy) override {
    copy_slices<<<copy.slices(), wave>>>(copy);
  }
  void launch_service(device::TaskRing& ring) override {
    hipStream_t own = nullptr;
    REQUIRE(hipStreamCreateWithFlags(&own, hipStreamNonBlocking) == hipSuccess);
    serve<<<1, block, 0, own>>>(&ring);
  }
  void adopt_thread() override {}

  std::unique_ptr<hw::Shareable> new_heap(std::size_t /*bytes*/, std::size_t /*from*/) override {
    abort();
  }
  bool holds(const void* /*address*/) const override { abort(); }
  hw::Aperture& aperture() override { abort(); }
  void copy(void* /*dest*/, const void* /*source*/, std::size_t /*bytes*/) override { abort(); }
  bool probe_clock(device::ClockProbe& /*probe*/) override { abort(); }
  std::optional<std::string> fault() override { abort(); }
};

void offer_copy(RealPe& pe) {
  constexpr std::size_t bytes = hw::CopyKernel::least_bytes;
  char* heap = pe.start<char>();
  std::memset(heap, 7, bytes);
  CopyingGpu gpu;
  hw::CopyKernel kernel(gpu);
  for (const auto [offset, length] : kernel.offer(heap + bytes, heap, bytes))
    std::memcpy(heap + bytes + offset, heap + offset, length);
  REQUIRE(std::memcmp(heap, heap + bytes, bytes) == 0);
}

/// The blocks have begun, but the host sees that only after it has withdrawn the offer and made the
/// copy itself. So they must decline.
void withdraw_copy(RealPe& pe) {
  weak_memory.buffers_stores = true;
  offer_copy(pe);
  __atomic_store_n(&weak_memory.blocks_may_drain, true, __ATOMIC_RELAXED);
}

__global__ void read_rows(Heap* heap) {
  for (int row = 0; row < 2; ++row) {
    await(&heap->flags[row]);
    REQUIRE(heap->source[row][(4 * block) - 1] == 7);
  }
}

/// Two rows go to the heap, each with a signal: in the same batch, and in the next. Then the second
/// comes back, with a sum that many tasks have made.
void serve_batches(RealPe& pe) {
  using Kind = hw::HeapOperation::Kind;
  Heap* heap = pe.start<Heap>();
  read_rows<<<1, 1>>>(heap);
  CopyingGpu gpu;
  hw::ServiceKernel kernel(gpu);
  hw::HeapBatch batch;
  const auto land = [&] {
    std::vector<hw::HeapOperation> operations;
    batch.take(operations);
    using Outcome = hw::ServiceKernel::Outcome;
    for (Outcome outcome = Outcome::taken_back; outcome != Outcome::landed;) {
      while (!kernel.is_ready()) kernel.request();
      kernel.post(operations);
      while ((outcome = kernel.outcome(operations)) == Outcome::under_way) continue;
    }
  };
  const auto add = [&](std::uint64_t& word, std::uint64_t* old = nullptr) {
    batch.add({Kind::atomic, byte_at(&word, 0), byte_at(old, 0), {8}, {AtomicOp::add, 8, 1}});
  };
  constexpr std::size_t words = 4 * block;
  auto* rows = pinned<long>(3 * words);
  const auto move = [&](Kind kind, int row, int own_row) {
    if (kind == Kind::write) std::fill_n(rows + (own_row * words), words, 7);
    batch.add(
        {kind, byte_at(heap->source[row], 0), byte_at(rows + (own_row * words), 0), {8 * words}});
  };
  add(heap->flags[3]);
  land();
  move(Kind::write, 0, 0);
  add(heap->flags[0]);
  land();
  move(Kind::write, 1, 1);
  land();
  add(heap->flags[1]);
  land();
  std::uint64_t sum = 0;
  for (int turn = 0; turn < 40; ++turn) add(heap->flags[2]);
  add(heap->flags[2], &sum);
  batch.fence();
  move(Kind::read, 1, 2);
  land();
  REQUIRE(sum == 40 && rows[(3 * words) - 1] == 7);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
}

__global__ void work_on_stream(StreamWork work, bool moves) {
  if (!moves) return device::run_on_stream(device::Call(call), Scope::group, work);
  device::move_on_stream(device::Call(call), Scope::group, work, blockIdx.x, gridDim.x);
}

void reduce_in_slices(RealPe& pe) {
  constexpr std::size_t words = 4 * block;
  Heap* heap = pe.start<Heap>();
  std::fill_n(heap->source[0], words, 7);
  const StreamWork sync{StreamWork::Kind::sync};
  work_on_stream<<<1, 4>>>(sync, false);
  work_on_stream<<<3, 4>>>({StreamWork::Kind::reduce, TeamHandle::world,
                            operands(heap->dest[0], heap->source[0], words)},
                           true);
  work_on_stream<<<1, 4>>>(sync, false);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  REQUIRE(std::count(heap->dest[0], heap->dest[1], 7 * pe.state.size) == words);
}

/// Each kind of get that is no single load must see what PE 1 has stored since the cache was
/// filled.
__global__ void get_past_cache(Heap* heap, std::size_t offset, std::size_t bytes) {
  char seen[16]{};
  get(device::Call(call), ctx, seen, byte_at(heap->data, offset), {1, bytes}, 1, blocking);
  REQUIRE(seen[0] == 7 && "the read is not stale");
}

void read_cached(RealPe& pe, std::size_t offset, std::size_t bytes) {
  std::memset(reinterpret_cast<Heap*>(pe.state.heap.base)->data, 7, sizeof(Heap::data));
  weak_memory.cache = {pinned<std::byte>(sizeof(Heap)), pe.state.neighbours[1], sizeof(Heap)};
  pe.state.neighbours[1] = weak_memory.cache.copy;
  Heap* heap = pe.start<Heap>();
  if (pe.state.me == 0) get_past_cache<<<1, 1>>>(heap, offset, bytes);
}

using enum algorithms::Algorithm;

void collectives(RealPe& pe, algorithms::Algorithm algorithm, std::size_t count) {
  algorithms::Tuning& tuning = pe.state.tuning;
  tuning.reduce = algorithm;
  tuning.broadcast = algorithm == eager || algorithm == adapt ? algorithm : linear;
  tuning.alltoall = algorithm == eager ? eager : direct;
  tuning.collect = algorithm == adapt ? direct : algorithm;
  tuning.radix = 2;
  tuning.segment_bytes = 256;
  run_collectives<<<1, 4>>>(pe.start<Heap>(), count);
}

using Scenario = void (*)(RealPe&);

const std::map<std::string, Scenario> scenarios{
    {"publish", [](RealPe& pe) { publish<<<1, 1>>>(pe.start<Heap>()); }},
    {"move_data", [](RealPe& pe) { move_data<<<1, block>>>(pe.start<Heap>()); }},
    {"reuse_slots", [](RealPe& pe) { reuse_slots<<<1, block>>>(pe.start<Heap>()); }},
    {"fetch_after_flag", [](RealPe& pe) { fetch_after_flag<<<1, block>>>(pe.start<Heap>()); }},
    {"serve", serve_batches},
    {"stream_slices", reduce_in_slices},
    {"staging", [](RealPe& pe) { share_staging<<<1, block>>>(pe.start<Heap>()); }},
    {"count_together", [](RealPe& pe) { count_together<<<1, 1>>>(pe.start<Heap>()); }},
    {"eager", [](RealPe& pe) { collectives(pe, eager, 2); }},
    {"direct", [](RealPe& pe) { collectives(pe, direct, 40); }},
    {"two_level", [](RealPe& pe) { collectives(pe, two_level, 40); }},
    {"adapt", [](RealPe& pe) { collectives(pe, adapt, 80); }},
    // With uneven nodes the algorithms take each PE for a node, although they are near.
    {"adapt_uneven", [](RealPe& pe) { pe.state.tuning.node_size = 1, collectives(pe, adapt, 80); }},
    {"read_reports", read_reports},
    {"take_trace", take_trace},
    {"offer_copy", offer_copy},
    {"withdraw_copy", withdraw_copy},
    {"cached_block", [](RealPe& pe) { read_cached(pe, 0, 16); }},
    {"cached_misaligned_word", [](RealPe& pe) { read_cached(pe, 1, 8); }},
};

}  // namespace
}  // namespace transport_test

int main(int argc, char** argv) {
  using namespace transport_test;
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  static std::vector<char> messages(4 * mib);
  MPI_Buffer_attach(messages.data(), static_cast<int>(messages.size()));
  rocshmem::rocshmem_init();
  if (argc > 3) omitted_ordering = std::stoi(argv[3]);
  {
    RealPe pe(std::stoi(argv[2]));
    scenarios.at(argv[1])(pe);
  }
  for (int ordering = 0; ordering < most_orderings; ++ordering) {
    if (reached_orderings[ordering]) printf("reached %d\n", ordering);
  }
  rocshmem::rocshmem_finalize();
  MPI_Finalize();
}
