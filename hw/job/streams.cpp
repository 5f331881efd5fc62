#include "hw/job/streams.hpp"

#include <algorithm>

#include "hw/job/job.hpp"
#include "src/collectives/nodes.hpp"

namespace shmemlab::hw {

unsigned blocks_for(const StreamWork& work) {
  using Kind = StreamWork::Kind;
  // One block moves this much in the time that two more launches take.
  constexpr std::size_t least_bytes = 512 * kib;
  constexpr std::size_t bytes_a_block = 32 * kib;
  constexpr std::size_t most_blocks = 128;
  const Job& job = *the_job;
  const auto* team = the_pe.teams.find(work.team);
  const bool reads_sources = work.kind == Kind::broadcast || work.kind == Kind::reduce;
  // Only a single block can record the call, or follow an algorithm that the user has chosen.
  if ((!reads_sources && work.kind != Kind::alltoall) || the_pe.traced || job.tuning.forced ||
      team == nullptr || !team->live)
    return 0;
  const Triplet members = team->value.in_world;
  const Operands& data = work.operands;
  if (algorithms::Nodes(members, job.tuning.node_size).count() != 1 ||
      (reads_sources && !job.memory.area(Segment::heap).offset_of(data.source)))
    return 0;
  const std::size_t bytes = saturating_multiply(
      data.count, size_of(data.type) * static_cast<std::size_t>(reads_sources ? 1 : members.size));
  return bytes < least_bytes ? 0
                             : static_cast<unsigned>(at_most(bytes / bytes_a_block, most_blocks));
}

}  // namespace shmemlab::hw
