#include "hw/process/communicator.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "hw/process/endings.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::hw {
namespace {

/// A unique id holds its maker's rank in the world, above a number that gives a tag.
constexpr unsigned maker_shift = 32;
/// High tags, which every MPI has and programs rarely use.
constexpr int highest_tag = 32767;
constexpr int id_tags = 1024;

/// The id's maker collects the members' places in the world, and tells them all.
std::vector<int> meet_by_id(const Call& call, const Bootstrap& bootstrap, int tag) {
  const Membership world = backend::launch_position(call);
  const auto maker = static_cast<int>(bootstrap.unique_id >> maker_shift);
  if (bootstrap.size > world.size || maker < 0 || maker >= world.size) {
    fatal_misuse(
        call, Rule::bad_pe,
        "nranks is {}, but the launcher started {} processes, or the id is from another job; "
        "start them with mpirun or srun",
        bootstrap.size, world.size);
  }
  std::vector<int> ranks(static_cast<std::size_t>(bootstrap.size), no_pe);
  std::array place{bootstrap.rank, bootstrap.size};
  if (static_cast<int>(world.me) != maker) {
    SHMEMLAB_MPI(MPI_Send, place.data(), 2, MPI_INT, maker, tag, MPI_COMM_WORLD);
    SHMEMLAB_MPI(MPI_Recv, ranks.data(), bootstrap.size, MPI_INT, maker, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return ranks;
  }
  ranks[static_cast<std::size_t>(bootstrap.rank)] = maker;
  for (int arrived = 1; arrived < bootstrap.size; ++arrived) {
    MPI_Status status;
    SHMEMLAB_MPI(MPI_Recv, place.data(), 2, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &status);
    const auto [rank, size] = place;
    if (size != bootstrap.size || ranks[static_cast<std::size_t>(rank)] != no_pe) {
      fatal_misuse(
          call, Rule::collective_mismatch,
          "nranks is {}, but process {} called it as rank {} of {}: that is taken, or another size",
          bootstrap.size, status.MPI_SOURCE, rank, size);
    }
    ranks[static_cast<std::size_t>(rank)] = status.MPI_SOURCE;
  }
  for (const int member : ranks) {
    if (member != maker)
      SHMEMLAB_MPI(MPI_Send, ranks.data(), bootstrap.size, MPI_INT, member, tag, MPI_COMM_WORLD);
  }
  return ranks;
}

}  // namespace

void check_mpi(int result, const char* function) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  fail(fmt::format("{} failed: {}", function, text.data()));
}

bool has_ended(MPI_Request& request, MPI_Status* status) {
  int ended = 0;
  SHMEMLAB_MPI(MPI_Test, &request, &ended, status);
  return ended != 0;
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle, &rank_);
  MPI_Comm_size(handle, &size_);
}

Communicator& Communicator::operator=(Communicator&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(rank_, other.rank_);
  std::swap(size_, other.size_);
  return *this;
}

Communicator::~Communicator() {
  if (*this) MPI_Comm_free(&handle_);
}

Communicator Communicator::of_job(const Call& call, const Bootstrap& bootstrap) {
  if (bootstrap.method == Bootstrap::Method::unique_id) {
    const int tag = highest_tag - static_cast<int>(bootstrap.unique_id % id_tags);
    return of_ranks(MPI_COMM_WORLD, meet_by_id(call, bootstrap, tag), tag);
  }
  const bool given = bootstrap.method == Bootstrap::Method::communicator;
  MPI_Comm copy = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_dup,
               given ? *static_cast<const MPI_Comm*>(bootstrap.communicator) : MPI_COMM_WORLD,
               &copy);
  return Communicator(copy);
}

Communicator Communicator::of_ranks(MPI_Comm parent, const std::vector<int>& ranks, int tag) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm made = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_group, parent, &all);
  SHMEMLAB_MPI(MPI_Group_incl, all, static_cast<int>(ranks.size()), ranks.data(), &some);
  SHMEMLAB_MPI(MPI_Comm_create_group, parent, some, tag, &made);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return Communicator(made);
}

Communicator Communicator::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_split, handle_, colour, rank_, &part);
  return Communicator(part);
}

Communicator Communicator::split_by_node() const {
  MPI_Comm part = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_split_type, handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  return Communicator(part);
}

std::uint64_t Communicator::reduce(std::uint64_t value, MPI_Op op) const {
  // Some MPIs compare unsigned numbers as signed ones, so the order is carried over to those.
  constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
  value ^= sign;
  SHMEMLAB_MPI(MPI_Allreduce, MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, handle_);
  return value ^ sign;
}

}  // namespace shmemlab::hw

std::uint64_t shmemlab::backend::new_unique_id() {
  static constinit std::atomic<std::uint32_t> made = 0;
  const auto maker = static_cast<std::uint64_t>(launch_position({"rocshmem_get_uniqueid"}).me);
  return (maker << hw::maker_shift) | ++made;
}
