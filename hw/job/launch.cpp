#include "hw/job/launch.hpp"

#include <fmt/core.h>

#include "hw/process/local_messenger.hpp"
#include "hw/process/mpi_library.hpp"
#include "hw/process/mpi_messenger.hpp"
#include "hw/process/roster.hpp"
#include "src/settings/launcher.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::hw {
namespace {

constinit std::optional<Membership> latest_local_position;

/// Whether MPI knows of other processes. It is started only if its launcher seems to have been
/// used.
bool has_mpi_peers(const Call& call) {
  if (!mpi_runs() && !has_mpi_launcher()) return false;
  need_mpi(call);
  return world_position().size > 1;
}

/// MPI knows nothing of torchrun, and starts each of its processes as a job of one.
void refuse_torchrun_singletons() {
  const int processes = torchrun_size().value_or(1);
  if (processes == 1 || world_position().size != 1 || settings::pes.text()) return;
  backend::reject_usage(fmt::format(
      "torchrun started {} processes, but MPI made each a job of one; join them with "
      "rocshmem_get_uniqueid and rocshmem_init_attr. If they are meant to be apart, set {}=1",
      processes, settings::pes.name));
}

}  // namespace

Communicator find_members(const Call& call, const Bootstrap& bootstrap) {
  if (Roster::is_named_by(bootstrap.unique_id)) {
    latest_local_position = {WorldPe{bootstrap.rank}, bootstrap.size};
    return join_locally(call, bootstrap);
  }
  latest_local_position.reset();
  need_mpi(call);
  if (!mpi_runs()) {
    backend::reject_usage(fmt::format(
        "{} needs MPI, which the process that forked this one had started already; fork before "
        "that, or join by a unique id",
        call.name));
  }
  refuse_torchrun_singletons();
  return join_by_mpi(call, bootstrap);
}

std::optional<Membership> local_position() { return latest_local_position; }

}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

Membership launch_position(const Call& call) {
  if (latest_local_position && !has_mpi_peers(call)) return *latest_local_position;
  need_mpi(call);
  return world_position();
}

UniqueId new_unique_id() {
  return has_mpi_peers({"rocshmem_get_uniqueid"}) ? new_world_id() : Roster::new_id();
}

}  // namespace shmemlab::backend
