#include "sim/mpi/requests.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <optional>
#include <vector>

#include "sim/mpi/objects.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

struct Request {
  OwnedOperation operation;                            ///< Null while it is inactive.
  std::optional<MPI_Status> status{};                  ///< Set once the operation is finished.
  std::function<OwnedOperation(Invocation&)> start{};  ///< Only persistent requests have one.

  [[nodiscard]] bool is_pending() const { return operation && !operation->is_ready(); }

  MPI_Status finish(Invocation& call) {
    if (!operation) return empty_status;
    if (!status) status = operation->finish(call);
    return *status;
  }
};

constexpr Objects<MPI_Request, Request> requests{"request", "MPI_REQUEST_NULL", MPI_ERR_REQUEST};
constexpr Fault bad_request{Rule::bad_argument, MPI_ERR_REQUEST};

enum class Blocking : std::uint8_t { yes, no };

/// The requests that one call is given.
class Batch {
 public:
  Batch(Invocation& call, int count, MPI_Request* handles, Blocking blocking)
      : call_(call), handles_(array_of(call, handles, count, "the request")), blocking_(blocking) {
    requests_.reserve(handles_.size());
    for (MPI_Request handle : handles_) {
      requests_.push_back(handle != MPI_REQUEST_NULL ? requests.find(call, handle) : nullptr);
    }
  }

  bool all_are_ready() {
    std::size_t first_pending = 0;
    return reach([&] {
      while (first_pending < size() && !is_pending(first_pending)) ++first_pending;
      return first_pending == size();
    });
  }

  /// The active requests that are ready. There is no result if none is active.
  std::optional<std::vector<std::size_t>> some_ready() {
    std::vector<std::size_t> ready;
    bool any_active = false;
    reach([&] {
      ready.clear();
      any_active = false;
      for (std::size_t i = 0; i < size(); ++i) {
        any_active = any_active || is_active(i);
        if (is_active(i) && !is_pending(i)) ready.push_back(i);
      }
      return !ready.empty() || !any_active;
    });
    return any_active ? std::optional(std::move(ready)) : std::nullopt;
  }

  [[nodiscard]] std::size_t size() const { return requests_.size(); }

  MPI_Status status_of(std::size_t position) {
    return requests_[position] ? requests_[position]->finish(call_) : empty_status;
  }

  /// Makes a request that is ready inactive, or frees it.
  MPI_Status retire(std::size_t position) {
    if (!requests_[position]) return empty_status;
    // It may be in the array twice, or in another thread's.
    Request& request = *requests.find(call_, handles_[position]);
    if (request.operation) call_.job.scheduler.note_progress(call_.task);
    const MPI_Status status = request.finish(call_);
    request.operation.reset();
    request.status.reset();
    if (!request.start) requests.free(call_, handles_[position]);
    return status;
  }

  /// For the calls that give many statuses.
  void retire(std::size_t position, MPI_Status* statuses, std::size_t slot) {
    give_status(statuses != MPI_STATUSES_IGNORE ? statuses + slot : nullptr, retire(position));
    if (call_.error != MPI_SUCCESS) call_.error = MPI_ERR_IN_STATUS;
  }

 private:
  [[nodiscard]] bool is_active(std::size_t position) const {
    return requests_[position] && requests_[position]->operation;
  }
  [[nodiscard]] bool is_pending(std::size_t position) const {
    return requests_[position] && requests_[position]->is_pending();
  }

  bool reach(Condition condition) {
    const auto awaited = [this] { return describe_pending(); };
    if (blocking_ == Blocking::no) return look(call_, condition, awaited);
    await(call_, condition, awaited);
    return true;
  }

  [[nodiscard]] std::string describe_pending() const {
    const auto pending = [](const auto& request) { return request && request->is_pending(); };
    const auto first = std::ranges::find_if(requests_, pending);
    if (first == requests_.end()) return "its turn to run";
    const Operation& operation = *(*first)->operation;
    const auto others = std::ranges::count_if(requests_, pending) - 1;
    return fmt::format("{} (from {}{})", operation.awaited(), call_at(operation.started),
                       others != 0 ? fmt::format("; {} more are pending", others) : "");
  }

  Invocation& call_;
  std::span<MPI_Request> handles_;
  Blocking blocking_;
  /// A polling loop should not allocate.
  boost::container::small_vector<std::shared_ptr<Request>, 8> requests_;
};

bool complete_one(Batch batch, MPI_Status* status) {
  if (!batch.all_are_ready()) return false;
  give_status(status, batch.retire(0));
  return true;
}

bool complete_all(Batch batch, MPI_Status* statuses) {
  if (!batch.all_are_ready()) return false;
  for (std::size_t i = 0; i < batch.size(); ++i) batch.retire(i, statuses, i);
  return true;
}

bool complete_any(const Invocation& call, Batch batch, int& index, MPI_Status* status) {
  const auto ready = batch.some_ready();
  index = MPI_UNDEFINED;
  if (!ready) {
    give_status(status, empty_status);
    return true;
  }
  if (ready->empty()) return false;
  const std::size_t chosen = (*ready)[call.job.chooser.pick(ready->size())];
  index = static_cast<int>(chosen);
  give_status(status, batch.retire(chosen));
  return true;
}

void complete_some(const Invocation& call, Batch batch, int& count, int* indices,
                   MPI_Status* statuses) {
  const auto ready = batch.some_ready();
  count = ready ? static_cast<int>(ready->size()) : MPI_UNDEFINED;
  if (!ready) return;
  const std::span<int> results = array_of(call, indices, count, "the array of indices");
  for (std::size_t slot = 0; slot < ready->size(); ++slot) {
    results[slot] = static_cast<int>((*ready)[slot]);
    batch.retire((*ready)[slot], statuses, slot);
  }
}

bool peek_at(Batch batch, MPI_Status* status) {
  if (!batch.all_are_ready()) return false;
  give_status(status, batch.status_of(0));
  return true;
}

void free_request(Invocation& call, MPI_Request& handle) {
  Request& request = *requests.find(call, handle);
  if (request.is_pending()) abandon(call, std::move(request.operation));
  request.finish(call);
  requests.free(call, handle);
}

void start_all(Invocation& call, std::span<MPI_Request> handles) {
  for (MPI_Request handle : handles) {
    const std::shared_ptr<Request> request = requests.find(call, handle);
    if (!request->start) fail(call, bad_request, "the request is not persistent");
    if (request->operation) {
      fail(call, bad_request, "the request has been active since {}",
           call_at(request->operation->started));
    }
    request->operation = in_background([&] { return request->start(call); });
  }
}

void cancel(Invocation& call, MPI_Request handle) {
  const Request& request = *requests.find(call, handle);
  if (!request.is_pending()) return;
  request.operation->cancel(call);
  notify(call, call.process.rank);
}

}  // namespace

MPI_Request request_for(FunctionRef<OwnedOperation()> start) {
  return requests.add(std::make_shared<Request>(Request{in_background(start)}));
}

MPI_Request persistent_request(std::function<OwnedOperation(Invocation&)> start) {
  return requests.add(std::make_shared<Request>(Request{nullptr, {}, std::move(start)}));
}

SHMEMLAB_MPI(_Wait, (MPI_Request * request, MPI_Status* status),
             complete_one({call, 1, request, Blocking::yes}, status))
SHMEMLAB_MPI(_Test, (MPI_Request * request, int* flag, MPI_Status* status),
             give_flag(call, flag, complete_one({call, 1, request, Blocking::no}, status)))
SHMEMLAB_MPI(_Waitall, (int count, MPI_Request* all, MPI_Status* statuses),
             complete_all({call, count, all, Blocking::yes}, statuses))
SHMEMLAB_MPI(_Testall, (int count, MPI_Request* all, int* flag, MPI_Status* statuses),
             give_flag(call, flag, complete_all({call, count, all, Blocking::no}, statuses)))
SHMEMLAB_MPI(_Waitany, (int count, MPI_Request* all, int* index, MPI_Status* status),
             complete_any(call, {call, count, all, Blocking::yes}, output(call, index, "index"),
                          status))
SHMEMLAB_MPI(_Testany, (int count, MPI_Request* all, int* index, int* flag, MPI_Status* status),
             give_flag(call, flag,
                       complete_any(call, {call, count, all, Blocking::no},
                                    output(call, index, "index"), status)))
SHMEMLAB_MPI(_Waitsome,
             (int count, MPI_Request* all, int* completed, int* indices, MPI_Status* statuses),
             complete_some(call, {call, count, all, Blocking::yes},
                           output(call, completed, "outcount"), indices, statuses))
SHMEMLAB_MPI(_Testsome,
             (int count, MPI_Request* all, int* completed, int* indices, MPI_Status* statuses),
             complete_some(call, {call, count, all, Blocking::no},
                           output(call, completed, "outcount"), indices, statuses))
SHMEMLAB_MPI(_Request_get_status, (MPI_Request request, int* flag, MPI_Status* status),
             give_flag(call, flag, peek_at({call, 1, &request, Blocking::no}, status)))
SHMEMLAB_MPI(_Request_free, (MPI_Request * request),
             free_request(call, output(call, request, "request")))
SHMEMLAB_MPI(_Start, (MPI_Request * request),
             start_all(call, array_of(call, request, 1, "request")))
SHMEMLAB_MPI(_Startall, (int count, MPI_Request* all),
             start_all(call, array_of(call, all, count, "the array of requests")))
SHMEMLAB_MPI(_Cancel, (MPI_Request * request), cancel(call, output(call, request, "request")))
SHMEMLAB_MPI(_Test_cancelled, (const MPI_Status* status, int* flag),
             give_flag(call, flag, output(call, status, "status").shmemlab_cancelled != 0))

}  // namespace shmemlab::sim::mpi
