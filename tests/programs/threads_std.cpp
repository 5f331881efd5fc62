// The C++ library's threads.
#include <pthread.h>

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "tests/programs/scenario.h"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace {

constexpr int threads = 4;
int constructed = 0;
int destroyed = 0;

template <class Body>
void run_all(const Body& body) {
  std::vector<std::jthread> team;
  for (int i = 0; i < threads; ++i) team.emplace_back(body, i);
}

struct Slow {
  Slow() {
    std::this_thread::sleep_for(1ms);
    ++constructed;
  }
  ~Slow() { ++destroyed; }
};

void futures() {
  auto answer = std::async(std::launch::async, [] {
    std::this_thread::sleep_for(1h);
    return 42;
  });
  EXPECT(answer.wait_for(59min) == std::future_status::timeout);
  EXPECT(answer.wait_until(std::chrono::system_clock::now() + 1s) == std::future_status::timeout);
  EXPECT(answer.get() == 42);

  int caught = 0;
  try {
    std::async(std::launch::async, [] { throw 7; }).get();
  } catch (int thrown) {
    caught = thrown;
  }
  EXPECT(caught == 7);

  std::promise<int> promise;
  std::future<int> at_exit = promise.get_future();
  const std::jthread setter([&] {
    thread_local const Slow slow;
    promise.set_value_at_thread_exit(3);
  });
  EXPECT(at_exit.get() == 3 && destroyed == 1);
}

void futexes() {
  int phases = 0;
  std::barrier barrier(threads, [&]() noexcept { ++phases; });
  std::latch all_started(threads);
  std::binary_semaphore token(1);
  std::atomic<int> turn = threads - 1;
  int total = 0;
  run_all([&](int me) {
    all_started.arrive_and_wait();
    for (int phase = 1; phase <= 3; ++phase) {
      token.acquire();
      const int before = total;
      std::this_thread::sleep_for(1ms);
      total = before + 1;
      token.release();
      barrier.arrive_and_wait();
      EXPECT(phases == phase);
    }
    for (int seen = turn; seen != me; seen = turn) turn.wait(seen);
    std::this_thread::sleep_for(1ms);
    --turn;
    turn.notify_all();
  });
  EXPECT(total == 3 * threads && turn == -1);
  token.acquire();
  const auto before = Clock::now();
  EXPECT(!token.try_acquire_for(2s) && Clock::now() - before >= 2s);
}

void initialization() {
  std::once_flag once;
  std::vector<int> attempts;
  run_all([&](int me) {
    static const Slow shared;
    EXPECT(constructed == 1);
    try {
      std::call_once(once, [&] {
        attempts.push_back(me);
        std::this_thread::sleep_for(1ms);
        if (attempts.size() == 1) throw 0;
      });
    } catch (int) {
      EXPECT(attempts.front() == me);
    }
  });
  EXPECT(attempts.size() == 2 && attempts[0] != attempts[1]);
  run_all([](int) { thread_local const Slow own; });
  EXPECT(constructed == 1 + threads && destroyed == threads);
}

void locks() {
  std::shared_timed_mutex table;
  std::timed_mutex first;
  std::recursive_mutex second;
  int total = 0;
  run_all([&](int me) {
    const std::shared_lock reading(table);
    if (me % 2 == 0) {
      std::lock(first, second);
    } else {
      std::lock(second, first);
    }
    const int before = total;
    std::this_thread::yield();
    total = before + 1;
    first.unlock();
    second.unlock();
  });
  EXPECT(total == threads);
  const std::scoped_lock both(table, first);
  run_all([&](int) { EXPECT(!table.try_lock_shared_for(1s) && !first.try_lock_for(1s)); });
}

void stopping() {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool stopped = false;
  {
    const std::jthread waiter([&](const std::stop_token& stop) {
      std::unique_lock lock(mutex);
      stopped = !changed.wait(lock, stop, [] { return false; });
    });
    const std::jthread spinner([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
    std::condition_variable silent;
    std::mutex own;
    std::unique_lock lock(own);
    EXPECT(silent.wait_for(lock, 10s) == std::cv_status::timeout);
  }
  EXPECT(stopped);
}

void unwinding() {
  bool rethrown = false;
  std::thread([&] {
    const Slow outer;
    try {
      const Slow inner;
      pthread_exit(nullptr);
    } catch (...) {
      rethrown = destroyed == 1;
      throw;
    }
  }).join();
  EXPECT(rethrown && destroyed == 2);
}

// Taking a free lock and reading a steady flag look like polling, and are work here.
void watchdog() {
  std::mutex mutex;
  std::atomic<bool> cancelled = false;
  int items = 0;
  auto locking = std::async(std::launch::async, [&] {
    for (int i = 0; i < 20'000; ++i) {
      const std::scoped_lock lock(mutex);
      ++items;
    }
  });
  EXPECT(locking.wait_for(30s) == std::future_status::ready);
  const auto work = [&](unsigned most) {
    unsigned done = 0;
    while (done < most && !cancelled) ++done;
    return done;
  };
  auto brief = std::async(std::launch::async, work, 20'000U);
  EXPECT(brief.wait_for(30s) == std::future_status::ready);
  auto briefer = std::async(std::launch::async, work, 20'000U);
  EXPECT(briefer.wait_for(1ms) == std::future_status::ready);
  auto watched = std::async(std::launch::async, work, 200'000U);
  for (int naps = 0; watched.wait_for(500us) != std::future_status::ready; ++naps)
    EXPECT(naps < 10);
  auto lengthy = std::async(std::launch::async, work, 4'000'000'000U);
  EXPECT(lengthy.wait_for(2ms) == std::future_status::timeout);
  cancelled = true;
}

void broken_promise() {
  std::promise<int> promise;
  promise.get_future().wait();  // @future
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(futures);
  SCENARIO(futexes);
  SCENARIO(initialization);
  SCENARIO(locks);
  SCENARIO(stopping);
  SCENARIO(unwinding);
  SCENARIO(watchdog);
  SCENARIO(broken_promise);
  return no_scenario(argc, argv);
}
