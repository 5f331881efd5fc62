// The C++ library over the C library's state.
#include <shmem.h>

#include <chrono>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <thread>

#include "tests/programs/scenario.h"

namespace {

using namespace std::chrono_literals;

int me;

struct Farewell {
  std::string words = "a farewell too long for a small string";
  ~Farewell() { std::cout << me << ' ' << words << '\n'; }
};

void take_turns() { std::this_thread::sleep_for(me * 1h); }

void formats() {
  std::ostringstream captured;
  EXPECT(std::ios::sync_with_stdio(false) && !std::ios::sync_with_stdio(false));
  if (me == 1) std::cout << std::hex << std::setw(4) << std::setfill('.');
  std::streambuf* original = me == 2 ? std::cout.rdbuf(captured.rdbuf()) : std::cout.rdbuf();
  shmem_barrier_all();
  std::cout << 255 << std::flush;
  std::clog << me;
  shmem_barrier_all();
  take_turns();
  std::cout.rdbuf(original);
  std::cout << '|' << captured.str();
  std::wcout << L'w' << L'\n';
  std::cerr << "!\n";
}

void input() {
  int first = 0;
  std::string rest;
  if (me != 0) EXPECT(!(std::cin >> first));
  shmem_barrier_all();
  if (me == 0) EXPECT(std::cin >> first && std::getline(std::cin, rest));
  if (me == 0) std::cout << first << rest << '\n';
}

void destructors() {
  static const Farewell farewell;
  shmem_finalize();
  take_turns();
  std::exit(0);
}

void entropy() {
  std::uint64_t word = 0;
  std::ifstream("/dev/urandom").read(reinterpret_cast<char*>(&word), sizeof word);
  std::cout << std::random_device{}() << '\n' << word << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  shmem_init();
  me = shmem_my_pe();
  SCENARIO(destructors);
  std::atexit(shmem_finalize);
  SCENARIO(formats);
  SCENARIO(input);
  SCENARIO(entropy);
  return no_scenario(argc, argv);
}
