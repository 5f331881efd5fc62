#include "sim/report/shadow_fault.hpp"

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "sim/image/modules.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {

std::optional<const void*> address_behind_shadow(const void* context) {
  const auto value_of = [&](int name) {
    return static_cast<std::uintptr_t>(
        static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[name]);
  };
  const auto* code = reinterpret_cast<const std::uint8_t*>(value_of(REG_RIP));
  if (!has_address_sanitizer() || !is_program_code(code)) return std::nullopt;
  std::size_t scale = 0;
  std::size_t offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  // The read is of `offset(%base)`: prefixes, an opcode, one or two bytes for the base, `offset`.
  if (*code == 0x66) ++code;
  const unsigned extension = (*code & 0xf0U) == 0x40 ? (*code++ & 1U) * 8 : 0;
  code += *code == 0x0f ? 2 : 1;
  if ((*code & 0xc0U) != 0x80) return std::nullopt;
  if ((*code & 7U) == 4) ++code;
  std::uint32_t displacement = 0;
  std::memcpy(&displacement, code + 1, sizeof displacement);
  if (displacement != offset) return std::nullopt;
  static constexpr std::array by_number{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};
  const std::uintptr_t base = value_of(by_number.at(extension + (*code & 7U)));
  for (const int name : by_number) {
    if (value_of(name) >> scale == base) return reinterpret_cast<const void*>(value_of(name));
  }
  return reinterpret_cast<const void*>(base << scale);
}

}  // namespace shmemlab::sim
