#include "src/core/requests.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include "src/backend/misuse.hpp"
#include "src/collectives/backend.hpp"
#include "src/collectives/scratch.hpp"
#include "src/pe/recording.hpp"
#include "src/trace/collectives.hpp"

namespace shmemlab {

class Requests {
 public:
  struct Request {
    RequestHandle handle{};
    Call call;
    Collective collective;
    std::uint64_t ended = 0;
    Request* next = nullptr;  ///< In its sequence.
    Request** last_of_sequence = nullptr;
  };

  explicit Requests(const Pe& pe) : pe_(pe) {}

  RequestHandle start(const Call& call, const Collective& collective) {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) spare_.push_back(&all_.emplace_back());
    Request& request = *spare_.back();
    spare_.pop_back();
    Sequences& sequences = teams_[collective.group.id];
    const unsigned sequence = sequences.started++ % algorithms::request_sequences;
    const RequestHandle handle{++started_};
    request = {.handle = handle,
               .call = call,
               .collective = collective,
               .last_of_sequence = &sequences.last[sequence]};
    request.collective.group = algorithms::in_sequence(collective.group, 1 + sequence);
    live_.push_back(&request);
    backend::release_object(&request);
    Request* earlier = std::exchange(sequences.last[sequence], &request);
    if (earlier != nullptr) earlier->next = &request;
    lock.unlock();
    if (earlier == nullptr) backend::run_on_worker(call, [this, &request] { serve(&request); });
    return handle;
  }

  Request& find(const Call& call, RequestHandle handle) {
    std::unique_lock lock(mutex_);
    if (const auto place = place_of(handle); place != live_.end()) return **place;
    lock.unlock();
    refuse(call, handle);
  }

  [[noreturn]] static void refuse(const Call& call, RequestHandle handle) {
    fatal_misuse(call, Rule::invalid_handle,
                 "{:#x} is no request of this PE's, or is a copy of one that has been completed",
                 static_cast<std::uint64_t>(handle));
  }

  void retire(Request& request) {
    backend::acquire_object(&request);
    const std::lock_guard lock(mutex_);
    if (const auto place = place_of(request.handle); place != live_.end()) {
      live_.erase(place);
      spare_.push_back(&request);
    }
  }

  /// Waits for the requests of one team, or of all teams if there is none.
  void drain(const Call& call, std::optional<TeamId> team) {
    std::unique_lock lock(mutex_);
    std::vector<const Request*> awaited;
    for (const Request* request : live_) {
      if (!team || request->collective.group.id == team) awaited.push_back(request);
    }
    lock.unlock();
    for (const Request* request : awaited) {
      backend::await_flag(call, request->ended, request->call.name);
      backend::acquire_object(request);
    }
    lock.lock();
    if (team) teams_.erase(*team);
  }

 private:
  struct Sequences {
    std::uint64_t started = 0;
    std::array<Request*, algorithms::request_sequences> last{};  ///< Null while a sequence is idle.
  };

  std::deque<Request*>::iterator place_of(RequestHandle handle) {
    const auto place = std::ranges::lower_bound(live_, handle, {}, &Request::handle);
    return place != live_.end() && (*place)->handle == handle ? place : live_.end();
  }

  /// Runs a sequence until it is idle. The program may finalize as soon as the last flag is up.
  void serve(Request* request) {
    while (request != nullptr) {
      Request*& last = *request->last_of_sequence;
      backend::acquire_object(request);
      backend::acquire_object(&last);
      carry_out(pe_, request->call, request->collective);
      backend::release_object(&last);
      backend::release_object(request);
      std::unique_lock lock(mutex_);
      Request* next = request->next;
      if (next == nullptr) last = nullptr;
      lock.unlock();
      backend::raise_flag(std::exchange(request, next)->ended);
    }
  }

  const Pe& pe_;
  SpinLock mutex_;
  std::uint64_t started_ = 0;
  std::deque<Request> all_;
  std::vector<Request*> spare_;
  std::deque<Request*> live_;  ///< Oldest first.
  std::map<TeamId, Sequences> teams_;
};

namespace {

bool has_ended(const Pe& pe, const Call& call, const Requests::Request& request) {
  const std::uint64_t raised = 1;
  pe.own_transport(call).tested({.variables = &request.ended, .values = &raised});
  return load_word(&request.ended, sizeof raised) != 0;
}

/// Returns whether it has ended.
bool attend_request(const Call& call, RequestHandle handle, Operation operation) {
  Pe& pe = initialized_pe(call);
  emit(pe, call, {.operation = operation});
  if (handle == RequestHandle::none) return true;
  if (!pe.requests) Requests::refuse(call, handle);
  Requests::Request& request = pe.requests->find(call, handle);
  const bool tests = operation == Operation::test;
  Recording recording(pe, call, [&] {
    return trace::Entry{
        {.kind = tests ? trace::Kind::test_collective : trace::Kind::wait_collective,
         .operand = static_cast<std::uint64_t>(handle)}};
  });
  const trace::Result* imposed = recording.imposed();
  if (tests && (imposed != nullptr ? imposed->outcome.result == 0 : !has_ended(pe, call, request)))
    return false;
  backend::await_flag(call, request.ended, request.call.name);
  if (recording)
    recording.end({{tests ? 1U : 0U, digest_of_own(trace::received_by(request.collective))}});
  pe.requests->retire(request);
  return true;
}

}  // namespace

RequestHandle start_request(Pe& pe, const Call& call, const Collective& collective) {
  std::unique_lock lock(pe.tables);
  if (!pe.requests) pe.requests = std::make_shared<Requests>(pe);
  lock.unlock();
  return pe.requests->start(call, collective);
}

bool test_request(const Call& call, RequestHandle handle) {
  return attend_request(call, handle, Operation::test);
}

void wait_request(const Call& call, RequestHandle handle) {
  attend_request(call, handle, Operation::wait);
}

void end_requests(Pe& pe, const Call& call, const Team& team) {
  if (pe.requests) pe.requests->drain(call, team.id);
}

void end_requests(Pe& pe, const Call& call) {
  if (pe.requests) pe.requests->drain(call, std::nullopt);
  pe.requests.reset();
}

}  // namespace shmemlab
