// All that the device library needs of the processor that runs it.
//
//   thread(), threads(), group()   the caller's number in its group, the group's size and number
//   as_worker(), threads_a_worker()  runs a joint call's work once for that many threads
//   lane(), live_lanes()           its place in its wave; one bit for each lane, once all are here
//   lanes_here(), all_lanes()      the lanes that are here now, without waiting; a vote among them
//   meet_lanes(), meet_group()     barriers. After one, any thread's release covers all of them
//   read_lane(), group_word()      how a wave and a group pass a value round
//   any_in_step()                  the condition of a loop that lanes in lock-step leave together,
//                                  so that none spins on what a halted lane of its wave holds
//   pause(), rest()                a turn of a wait on device memory; longer ones, on the host's
//   wait_for_host()                a turn of the service kernel's wait, which is no program's
//   let_others_run()               follows a read that may be one of a polling loop
//   may_be_private()               whether each thread may have its own object at the address
//   noise()                        a number that differs from call to call
//   clock()                        the same for all threads, and of a steady rate
//   is_stream_work()               whether a call with this site is a stream's, not a kernel's
//   offer_trace()                  follows each part of a trace; see hw/device/trace_ring.hpp
//   refuse()                       ends a kernel that calls before init or after finalize
//   Wide                           16 bytes that move as one
#pragma once

#if defined(__CUDACC__)
#include "hw/platform/nvidia.hpp"
#elif defined(__HIP__)
#include "hw/platform/amd.hpp"
#else
#include "hw/platform/cpu.hpp"
#endif

#include "hw/platform/words.hpp"
