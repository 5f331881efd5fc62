#include "sim/explore/watchpoint.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <deque>
#include <string_view>

#include "sim/engine/task.hpp"

namespace shmemlab::sim::explore::watchpoint {
namespace {

struct Watchpoint {
  const void* owner = nullptr;  ///< Null if it is free.
  std::span<std::byte> bytes;
  Handler* handler = nullptr;

  [[nodiscard]] std::span<std::byte> pages() const {
    const std::size_t lead = address_of(bytes.data()) % page_size();
    return {bytes.data() - lead, align_up(lead + bytes.size(), page_size())};
  }
};

// All state is static, since the heap's pages may be among the protected ones.
constinit std::array<Watchpoint, 32> points{};

void protect(int access) {
  for (const Watchpoint& point : points) {
    if (point.owner != nullptr) mprotect(point.pages().data(), point.pages().size(), access);
  }
}

void lift() { protect(PROT_READ | PROT_WRITE); }

constexpr greg_t trap_flag = 0x100;
constexpr greg_t write_fault = 2;

/// Each access to a protected page is single-stepped. This many take about a second.
constinit int single_steps_left = 50'000;
constinit bool stepping = false;
struct sigaction usual_fault_action;
struct sigaction usual_trap_action;

bool holds(std::span<std::byte> bytes, const void* address) {
  return overlap(bytes.data(), bytes.size(), address, 1);
}

/// How many bytes the x86-64 instruction may touch: a word for an integer one, and else a vector.
std::size_t reach_of(const std::uint8_t* code) {
  constexpr std::size_t word = 8;
  constexpr std::size_t vector = 64;
  const auto is_in = [](std::uint8_t byte, std::string_view bytes) {
    return bytes.find(static_cast<char>(byte)) != std::string_view::npos;
  };
  const auto row_of = [](std::uint8_t byte) { return byte >> 4U; };
  bool scalar = false;
  for (; is_in(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") || row_of(*code) == 4; ++code)
    scalar = scalar || is_in(*code, "\xf2\xf3");
  if (row_of(*code) == 0xa && *code >= 0xa4) return SIZE_MAX;  // A string instruction.
  if (is_in(*code, "\xc4\x62")) {
    const std::uint8_t opcode = code[*code == 0xc4 ? 3 : 4];
    const bool gathers = (code[1] & 3U) == 2 && (row_of(opcode) == 9 || row_of(opcode) == 0xa);
    return gathers ? SIZE_MAX : vector;
  }
  if (*code == 0xc5 || (*code >= 0xd8 && *code <= 0xdf)) return vector;
  if (*code != 0x0f) return word;
  // Conditional and widening moves, imul, cmpxchg and xadd; scalar moves and arithmetic.
  const bool narrow = row_of(code[1]) == 4 ||
                      is_in(code[1], "\xaf\xb0\xb1\xb6\xb7\xbe\xbf\xc0\xc1") ||
                      (scalar && is_in(code[1], "\x10\x11\x58\x59\x5c\x5e"));
  return narrow ? word : vector;
}

greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

void on_fault(int signal, siginfo_t* info, void* context) {
  const auto guards_it = [&](const Watchpoint& point) {
    return point.owner != nullptr && holds(point.pages(), info->si_addr);
  };
  if (std::ranges::none_of(points, guards_it)) {
    remove_all();
    return usual_fault_action.sa_sigaction(signal, info, context);
  }
  lift();
  const greg_t* registers = registers_in(context);
  const Access access{info->si_addr, reach_of(reinterpret_cast<std::uint8_t*>(registers[REG_RIP])),
                      (registers[REG_ERR] & write_fault) != 0};
  for (Watchpoint& point : points) {
    if (point.owner != nullptr && holds(point.bytes, info->si_addr) && (*point.handler)(access))
      point = {};
  }
  if (--single_steps_left < 0) return remove_all();
  stepping = true;
  registers_in(context)[REG_EFL] |= trap_flag;
}

void on_trap(int signal, siginfo_t* info, void* context) {
  if (!std::exchange(stepping, false)) return usual_trap_action.sa_sigaction(signal, info, context);
  registers_in(context)[REG_EFL] &= ~trap_flag;
  protect(PROT_NONE);
}

void install_handlers() {
  static constinit bool installed = false;
  if (std::exchange(installed, true)) return;
  const OutsideEmulation for_the_whole_job;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  action.sa_sigaction = on_fault;
  sigaction(SIGSEGV, &action, &usual_fault_action);
  action.sa_sigaction = on_trap;
  sigaction(SIGTRAP, &action, &usual_trap_action);
}

}  // namespace

void set(const void* owner, std::span<std::byte> bytes, Handler handler) {
  auto* free = std::ranges::find(points, nullptr, &Watchpoint::owner);
  if (free == points.end() || bytes.empty()) return;
  install_handlers();
  // Never freed: a crash may have damaged the allocator.
  static auto& handlers = *new std::deque<Handler>;
  *free = {owner, bytes, &handlers.emplace_back(std::move(handler))};
  protect(PROT_NONE);
}

std::size_t count(const void* owner) {
  return static_cast<std::size_t>(std::ranges::count(points, owner, &Watchpoint::owner));
}

void remove(const void* owner) {
  if (count(owner) == 0) return;
  lift();
  std::ranges::replace_if(
      points, [&](const Watchpoint& point) { return point.owner == owner; }, Watchpoint{});
  protect(PROT_NONE);
}

void remove_all() {
  lift();
  points = {};
}

}  // namespace shmemlab::sim::explore::watchpoint
