// The card's instructions.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::instruction_cases {
namespace {

Program optimised() { return Program("instructions.hip", {"-O2", "-fsanitize=shmem"}); }
Program for_gfx950() { return Program("instructions.hip", {"-O0", "--offload-arch=gfx950"}); }

TEST_CASE("assembly, builtins and LLVM's names compute what the card does") {
  for (const Program& program : {optimised(), for_gfx950()}) {
    for (const char* scenario : {"arithmetic", "packed_math", "eight_bits", "lanes", "memory",
                                 "buffers", "matrices", "ocml", "address_spaces", "whole_pairs"}) {
      INFO(scenario);
      for (const std::string& output : program.outputs({.arguments = {scenario}, .pes = 1}, 1))
        CHECK(output.substr(0, 2000) == "done\n");
    }
  }
}

TEST_CASE("check reads cache bits as scopes") {
  const Program program = optimised();
  Words command{tool("shmemlab"), "check", "-n", "1", program.path(), "handoff"};
  const Result narrow = execute(command);
  CHECK(narrow.status == 66);
  check_contains(narrow.err, {program.line("stores"), program.line("handoff.1"),
                              program.line("handoff.2"), "scope"});

  command.emplace_back("fixed");
  const Result wide = execute(command);
  CHECK(wide.err == "");
  CHECK(wide.out == "done\n");
}

TEST_CASE("any other instruction is a compile error with its line") {
  struct Case {
    const char* code;
    const char* error;
  };
  const std::vector<Case> cases{
      {R"(asm("s_nop 0\n v_cubeid_f32 %0, 1, 1, 1" : "=v"(*p));)",
       "'v_cubeid_f32': it is not supported"},
      {R"(asm("v_add_u32 %0, 1" : "=v"(*p));)", "it takes 3 operands, and has 2"},
      {R"(asm("v_mov_b32 %0, v7" : "=v"(*p));)", "this statement has not written"},
      {R"(asm("v_mov_b32 %0, 1 +" : "=v"(*p));)", "is not understood"},
      {R"(asm("s_mov_b64 exec, 0" ::: "exec");)", "it changes the active lanes"},
      {R"(asm("again: s_branch again");)", "labels and branches"},
      {R"(asm("global_load_dword %0, %1, off lds" : "=v"(*p) : "v"(p));)",
       "'lds' is not supported"},
      {R"(asm("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1");)", "FP16_OVFL"},
      {"*p = unknown(*p);", "'llvm.amdgcn.s.getreg': it is not supported"},
      {"*p = too_few(*p);", "it takes 4 arguments, and has 1"},
      {"*p = (long)&mistyped;", "its address cannot be taken"},
      {"*p = mistyped(*p);", "'llvm.fma.f32'"},
      {"*p = __ocml_unheard_of_f32(1);", "'__ocml_unheard_of_f32'"}};
  const std::filesystem::path source = scratch_folder("source") / "refused.hip";
  std::ofstream file(source);
  file << R"(__device__ int unknown(int) __asm("llvm.amdgcn.s.getreg");
    __device__ int too_few(int) __asm("llvm.amdgcn.raw.buffer.load.i32");
    __device__ int mistyped(int) __asm("llvm.fma.f32");
    extern "C" __device__ float __ocml_unheard_of_f32(float);
    __global__ void kernel(int* p) {
  )";
  for (const Case& each : cases) file << each.code << '\n';
  file << '}' << std::flush;

  const Result result = execute({tool("shmemlab-hipcc"), "-c", "-o", "/dev/null", source});
  CHECK(result.status == 1);
  const Words lines = lines_of(result.err);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(result.err, i);
    CHECK(std::ranges::any_of(lines, [&](const std::string& line) {
      return line.find(fmt::format("refused.hip:{}:", 6 + i)) != std::string::npos &&
             line.find(cases[i].error) != std::string::npos;
    }));
  }
}

}  // namespace
}  // namespace shmemlab::test::instruction_cases
