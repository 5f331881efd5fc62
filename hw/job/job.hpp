// One PE's part of a job, from init to finalize.
#pragma once

#include "hw/job/teams.hpp"
#include "hw/job/watchdog.hpp"
#include "hw/network/network.hpp"
#include "hw/process/lifeline.hpp"
#include "hw/proxy/device_state.hpp"
#include "hw/proxy/proxy.hpp"
#include "hw/trace/kernel_trace.hpp"
#include "src/pe/pe.hpp"

namespace shmemlab::hw {

/// The members are in the order in which they are made. All PEs make them, and end them, together.
struct Job {
  /// A failure ends the job at once: taking a half-made one apart would wait for the other PEs.
  Job(Communicator communicator, const Options& own_options);

  Communicator members;
  Options options;
  Node node;
  Lifeline lifeline{members, node};
  std::uint64_t serial;  ///< Names it in the trace, if there is one.
  /// The node has fewer processors than its PEs have busy threads.
  bool crowded = false;
  std::unique_ptr<Gpu> gpu;
  AddressSpace memory;
  bool has_far_pes;
  bool guards_atomics;  ///< Kernels and proxies may make atomics on one GPU's heap.
  HostAccess access;
  Heap heap;
  std::unique_ptr<Network> network;  ///< Null if the host reaches all PEs' memory by itself.
  std::unique_ptr<KernelTrace> kernel_trace;  ///< Null unless the run is traced.
  algorithms::Tuning tuning;
  DeviceState kernels;
  Teams teams;
  std::unique_ptr<Proxy> proxy;  ///< There is one if there is a network.
  std::unique_ptr<Watchdog> watchdog;
  BackgroundThread fault_monitor;  ///< It runs if there is a GPU.
  std::atomic<bool> leaving = false;
};

/// Null outside init and finalize.
extern constinit Job* the_job;
extern Pe& the_pe;

}  // namespace shmemlab::hw
