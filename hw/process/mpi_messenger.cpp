#include "hw/process/mpi_messenger.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <mutex>

#include "hw/process/endings.hpp"
#include "hw/process/mpi_library.hpp"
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
  const Membership world = world_position();
  const auto maker = static_cast<int>(bootstrap.unique_id.number >> maker_shift);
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

class MpiMessenger final : public Messenger {
 public:
  /// The object owns the handle from now on.
  explicit MpiMessenger(MPI_Comm handle) : handle_(handle) {
    MPI_Comm_set_errhandler(handle, MPI_ERRORS_RETURN);
    MPI_Comm_rank(handle, &rank_);
    MPI_Comm_size(handle, &size_);
  }
  ~MpiMessenger() override { MPI_Comm_free(&handle_); }
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] MPI_Comm handle() const override { return handle_; }

  [[nodiscard]] bool takes_threads() const override {
    int provided = 0;
    PMPI_Query_thread(&provided);
    return provided == MPI_THREAD_MULTIPLE;
  }

  std::unique_ptr<Messenger> split(int colour) override {
    MPI_Comm part = MPI_COMM_NULL;
    SHMEMLAB_MPI(MPI_Comm_split, handle_, colour, rank_, &part);
    return std::make_unique<MpiMessenger>(part);
  }

  std::unique_ptr<Messenger> split_by_node() override {
    MPI_Comm part = MPI_COMM_NULL;
    SHMEMLAB_MPI(MPI_Comm_split_type, handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
    return std::make_unique<MpiMessenger>(part);
  }

  void gather(const void* own, void* all, std::size_t bytes_each) override {
    const auto count = static_cast<int>(bytes_each);
    SHMEMLAB_MPI(MPI_Allgather, own, count, MPI_BYTE, all, count, MPI_BYTE, handle_);
  }

  void broadcast(void* data, std::size_t bytes, int root) override {
    SHMEMLAB_MPI(MPI_Bcast, data, static_cast<int>(bytes), MPI_BYTE, root, handle_);
  }

  std::uint64_t reduce(std::uint64_t value, Extreme extreme) override {
    // Some MPIs compare unsigned numbers as signed ones, so the order is carried over to those.
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    value ^= sign;
    SHMEMLAB_MPI(MPI_Allreduce, MPI_IN_PLACE, &value, 1, MPI_INT64_T,
                 extreme == Extreme::least ? MPI_MIN : MPI_MAX, handle_);
    return value ^ sign;
  }

  Request begin_barrier() override {
    Request request{.kind = Request::Kind::barrier};
    SHMEMLAB_MPI(MPI_Ibarrier, handle_, &request.mpi);
    return request;
  }

  Request begin_send(int rank, std::span<const std::byte> message) override {
    Request request{.kind = Request::Kind::send};
    SHMEMLAB_MPI(MPI_Isend, message.data(), static_cast<int>(message.size()), MPI_BYTE, rank, 0,
                 handle_, &request.mpi);
    return request;
  }

  Request begin_receive(std::span<std::byte> buffer) override {
    Request request{.kind = Request::Kind::receive};
    SHMEMLAB_MPI(MPI_Irecv, buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE,
                 MPI_ANY_SOURCE, 0, handle_, &request.mpi);
    return request;
  }

  bool has_ended(Request& request, int* sender) override {
    if (sender == nullptr) return hw::has_ended(request.mpi);
    MPI_Status status;
    if (!hw::has_ended(request.mpi, &status)) return false;
    *sender = status.MPI_SOURCE;
    return true;
  }

  void cancel(Request& receive) override {
    MPI_Cancel(&receive.mpi);
    MPI_Wait(&receive.mpi, MPI_STATUS_IGNORE);
  }

  // Notices are few, and mostly the last thing that a job does, so their text is never freed.
  void notify(int rank, int topic, std::string text) override {
    static std::mutex mutex;
    static auto& sent = *new std::vector<std::unique_ptr<std::string>>;
    const std::lock_guard lock(mutex);
    const std::string& kept = *sent.emplace_back(std::make_unique<std::string>(std::move(text)));
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(kept.data(), static_cast<int>(kept.size()), MPI_CHAR, rank, topic, handle_,
                  &request) == MPI_SUCCESS) {
      MPI_Request_free(&request);
    }
  }

  std::optional<Notice> take_notice(int topic) override {
    int found = 0;
    int length = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, topic, handle_, &found, &matched, &status);
    if (found == 0) return std::nullopt;
    MPI_Get_count(&status, MPI_CHAR, &length);
    Notice notice{status.MPI_SOURCE, std::string(static_cast<std::size_t>(length), ' ')};
    MPI_Mrecv(notice.text.data(), length, MPI_CHAR, &matched, MPI_STATUS_IGNORE);
    return notice;
  }

 private:
  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 0;
};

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

UniqueId new_world_id() {
  static constinit std::atomic<std::uint32_t> made = 0;
  return {(static_cast<std::uint64_t>(world_position().me) << maker_shift) | ++made};
}

Communicator join_by_mpi(const Call& call, const Bootstrap& bootstrap) {
  if (bootstrap.method == Bootstrap::Method::unique_id) {
    const int tag = highest_tag - static_cast<int>(bootstrap.unique_id.number % id_tags);
    return communicator_of_ranks(MPI_COMM_WORLD, meet_by_id(call, bootstrap, tag), tag);
  }
  const bool given = bootstrap.method == Bootstrap::Method::communicator;
  MPI_Comm copy = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_dup,
               given ? *static_cast<const MPI_Comm*>(bootstrap.communicator) : MPI_COMM_WORLD,
               &copy);
  return Communicator(std::make_unique<MpiMessenger>(copy));
}

Communicator communicator_of_ranks(MPI_Comm parent, const std::vector<int>& ranks, int tag) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm made = MPI_COMM_NULL;
  SHMEMLAB_MPI(MPI_Comm_group, parent, &all);
  SHMEMLAB_MPI(MPI_Group_incl, all, static_cast<int>(ranks.size()), ranks.data(), &some);
  SHMEMLAB_MPI(MPI_Comm_create_group, parent, some, tag, &made);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return Communicator(std::make_unique<MpiMessenger>(made));
}

}  // namespace shmemlab::hw
