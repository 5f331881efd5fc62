// The memory errors that `check` finds with no sanitizer.

#include "tests/support/checking.hpp"

namespace shmemlab::test::check_memory_cases {
namespace {

using namespace checking;

Program errors(const char* level, const char* source = "memory_errors.hip") {
  return Program(source, {level, "-fsanitize=shmem", "-DSHMEMLAB_LEAN_HEADERS"});
}

struct Mistake {
  const char* scenario;
  const char* marker;
  const char* words;
};

void check_mistakes(const char* rule, std::initializer_list<Mistake> mistakes,
                    const char* source = "memory_errors.hip") {
  for (const Program& program : {errors("-O0", source), errors("-O2", source)}) {
    for (const auto& [scenario, marker, words] : mistakes) {
      INFO(std::string(scenario));
      const Result result = check(program.path(), {{scenario}});
      CHECK(result.status == 66);
      CHECK(result.err.starts_with("shmemlab: misuse: "));
      check_contains(result.err, {program.line(marker), words, fmt::format("`--allow {}`", rule)});
      check_clean(program, {{scenario, "fixed"}}, 1);
    }
  }
}

/// UBSan takes the address of a local structure, which then holds a copy in memory unless the
/// optimiser removes it. Either is named as unwritten.
const char* unless_in_local(const char* words) {
  return sanitized() ? "nothing has written" : words;
}

void check_values(std::initializer_list<Mistake> mistakes) {
  check_mistakes("uninitialized", mistakes, "unwritten_values.hip");
}

// AddressSanitizer would report these first.
TEST_CASE("an access outside its object is a misuse" * doctest::skip(sanitized())) {
  check_mistakes(
      "out-of-bounds",
      {{"past_device_block", "fill", "block 1, thread 36 used memory"},
       {"past_device_block", "allocation", "called from past_device_block"},
       {"before_device_block", "poke", "bytes [-4, 0) are outside the 400 bytes"},
       {"atomic_past_block", "count_up", "bytes [16, 20)"},
       {"into_other_block", "poke", "outside the 4 KiB"},
       {"biased_pointer", "poke", "outside"},
       {"past_peers_block", "fill", "on PE 1"},
       {"peer_by_distance", "poke", "outside"},
       {"past_static_shared", "static_shared", "shared `tile`"},
       {"past_dynamic_shared", "dynamic_shared", "dynamic shared `cells`, which has 256 bytes"},
       {"past_global", "past_global", "`table`"},
       {"past_local", "past_local", "a local variable, which has 16 bytes"},
       {"past_vector", "past_vector", "bytes [400, 404)"},
       {"copy_past_local", "copy_past_local", "bytes [0, 32)"},
       {"rows_past_device", "rows_past_device", "bytes [0, 320)"},
       {"set_past_device", "set_past_device", "bytes [0, 260)"},
       {"copy_past_device", "copy_past_device", "bytes [0, 64)"}});
}

TEST_CASE("a use after a free is a misuse, however old" * doctest::skip(sanitized())) {
  check_mistakes(
      "use-after-free",
      {{"long_after_free", "free", "which hipFree freed"},
       {"after_host_free", "after_host_free", "which was freed at"},
       {"long_after_host_free", "long_after_host_free", "from malloc or new, which was freed"},
       {"after_realloc", "after_realloc", "which was freed at"},
       {"after_aligned_free", "after_aligned_free", "which was freed at"},
       {"long_after_symmetric_free", "poke", "which rocshmem_free freed"}});
}

TEST_CASE("a use of memory that nothing has written is a misuse, and a copy is no use") {
  check_mistakes("uninitialized",
                 {{"unwritten_device", "add", "thread 40 used memory"},
                  {"unwritten_counter", "count_up", "nothing has written"},
                  {"unwritten_atomic", "unwritten_atomic", "nothing has written"},
                  {"unwritten_symmetric", "unwritten_symmetric", "byte 8 of the block"},
                  {"unwritten_target", "unwritten_target", "rocshmem_long_atomic_add"},
                  {"unwritten_shared", "unwritten_shared", "shared `tile`"}});
  for (const Program& program : {errors("-O0"), errors("-O2")})
    check_clean(program, {{"copies_are_no_use"}}, 1);
}

TEST_CASE("a use of unwritten memory is found behind UBSan's fatal checks") {
  const Program program(
      "memory_errors.hip",
      {"-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem,undefined", "-fno-sanitize-recover=all"});
  const Result result = check(program.path(), {{"unwritten_shared"}});
  CHECK(result.status == 66);
  check_contains(result.err, {program.line("unwritten_shared"), "nothing has written"});
  check_clean(program, {{"copies_are_no_use"}}, 1);
}

TEST_CASE("a use of a copy of unwritten memory is a misuse too") {
  check_mistakes(
      "uninitialized",
      {{"copy_by_put", "put", "a copy of memory that nothing has written"},
       {"copy_by_get", "sum_up", "byte 252 of the 256 bytes"},
       {"get_of_value", "get_of_value", "rocshmem_int_g"},
       {"copy_by_broadcast", "sum_up", "made by rocshmem_ctx_int_broadcast"},
       {"unwritten_summand", "unwritten_summand", "byte 252 of the block"},
       {"copy_to_local", "sum_up", "made by hipMemcpy"},
       {"copy_by_memcpy", "sum_up", "byte 252 of the 256 bytes"},
       {"copy_by_realloc", "sum_up", "byte 252 of the block"},
       {"copy_by_message", "sum_up", "made by MPI_Sendrecv"},
       {"copy_of_structure", "copy_of_structure", unless_in_local("byte 252 of the block")},
       {"copy_by_loop", "sum_up", "made by the store"},
       {"copy_by_kernel", "add", "thread 63 used memory"},
       {"copy_to_shared", "add_mirrored", "thread 0 used memory"}});
}

TEST_CASE("an unwritten value is followed through variables, calls and shuffles") {
  check_mistakes("uninitialized", {{"copy_by_calls", "sum_up", "byte 252 of the block"},
                                   {"copy_by_kernels_calls", "add", "thread 63 used memory"},
                                   {"copy_by_shuffle", "add", "thread 58 used memory"},
                                   {"copy_by_swap", "sum_up", "is a copy of memory"},
                                   {"copy_by_values", "sum_up", "made by rocshmem_int_p"},
                                   {"copy_by_alltoallv", "sum_up", "byte 252 of the block"}});
  // Whether the sum's line or the next is named depends on the optimiser.
  for (const Program& program : {errors("-O0"), errors("-O2")}) {
    for (const auto& [scenario, thread] :
         {std::pair{"use_after_shuffle", "thread 62 used"}, {"use_in_branch", "thread 63 used"}}) {
      const Result result = check(program.path(), {{scenario}});
      CHECK(result.status == 66);
      check_contains(result.err, {thread, "nothing has written"});
      check_clean(program, {{scenario, "fixed"}}, 1);
    }
  }
}

TEST_CASE("an unwritten value is followed into a kernel by its arguments") {
  check_values({{"argument", "scale", "thread 63 used memory"},
                {"argument", "launch", "an argument that the launch at"},
                {"argument_by_address", "by_address", "an argument that the launch at"},
                {"argument_in_graph", "scale", "an argument that the launch at"},
                {"argument_that_is_stored", "expect_zero", "is a copy of memory"},
                {"small_argument", "add_pair", "nothing has written"},
                {"large_argument", "add_big", "nothing has written"},
                {"argument_by_reference", "triple_field", "a local variable is a copy"}});
}

TEST_CASE("an unwritten part of a structure is followed, and the rest stays written") {
  check_values(
      {{"by_value", "triple_of_copy", "made by the call"},
       {"by_value_and_pointer", "triple_of_copy", "made by the call"},
       {"by_value_twice", "triple_of_copy", "made by the call"},
       {"by_value_in_kernel", "triple_of_copy", "thread 63 used memory"},
       {"by_value_inlined", "triple_field", "a local variable is a copy"},
       {"by_value_inlined_in_kernel", "triple_field", "a local variable is a copy"},
       {"returned", "expect_zero", "a local variable is a copy"},
       {"returned_in_kernel", "return_big", "thread 63 used memory"},
       {"changed_and_stored", "expect_zero", "byte 4 of the block"},
       {"changed_in_kernel", "expect_zero", "byte 2020 of the block"},
       {"part_of_vector", "add_parts", "thread 63 used memory"},
       {"all_of_vector", "add_all_parts", unless_in_local("nothing has written byte 1020")}});
}

TEST_CASE("an unwritten value is followed through a kernel's local variables") {
  check_values({{"local", "triple", "thread 63 used memory"},
                {"local_from_callee", "fill_local", "thread 63 used memory"},
                {"local_from_get", "triple_field", "made by rocshmem_getmem"},
                {"local_to_put", "expect_zero", "made by rocshmem_putmem"},
                {"local_of_lanes", "triple_field", "block 0, thread 0 used memory"}});
}

TEST_CASE("the C library uses the unwritten bytes that can change its result") {
  check_values({{"length", "length", "called strlen"},
                {"comparison", "comparison", "nothing has written byte 2 of the block"},
                {"number", "number", "nothing has written byte 2 of the block"},
                {"appended", "appended", "called strcat"},
                {"seed", "seed", "called rand_r"},
                {"printed", "printed", "called snprintf"},
                {"searched", "searched", "nothing has written byte 28 of the block"},
                {"equality", "equality", "made by hipMemcpy"},
                {"order", "order", "nothing has written byte 1 of the block"},
                {"padding", "padding", "called memcmp"}});
  for (const char* level : {"-O0", "-O2"})
    check_clean(errors(level, "unwritten_values.hip"), {{"library_only_copies"}}, 1);
}

TEST_CASE("a kernel's use of pageable memory is a misuse, unless the card can reach it") {
  // AddressSanitizer does not tell where another thread's local variables are.
  const char* local = sanitized() ? "pageable memory" : "a local variable";
  check_mistakes("pageable-memory",
                 {{"pageable_vector", "poke", "byte 28 of the 400 bytes"},
                  {"pageable_global", "poke", "`table`"},
                  {"pageable_local", "poke", local},
                  {"pageable_mapping", "poke", "the mi300x would fault"},
                  {"pageable_constant", "add", "ones` is the host's pageable"},
                  {"pageable_literal", "count_letters", "a literal of the host's"},
                  {"partly_registered", "fill", "pageable memory"}});
  const Program program = errors("-O2");
  check_clean(errors("-O0"), {{"kernels_own_memory"}}, 1);
  check_clean(program, {{"kernels_own_memory"}}, 1);
  program.passes({{"pageable_vector"}}, 1);
  check_clean(program, {{"pageable_vector"}, 1, 1, {"--env", "HSA_XNACK=1"}}, 1);
  CHECK(check(program.path(),
              {{"pageable_vector"}, 1, 1, {"--env", "HSA_XNACK=1", "--machine", "w7900"}})
            .status == 66);
}

TEST_CASE("a race on new memory is reported as the race") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Result result = check(errors("-O2").path(), {{"race_on_new_memory"}, 1, seed});
    check_race(result, {errors("-O2").line("add"), errors("-O2").line("fill")});
    CHECK(result.err.find("misuse") == std::string::npos);
  }
}

TEST_CASE("--allow makes each a warning" * doctest::skip(sanitized())) {
  for (const auto& [scenario, rule] : {std::pair{"past_device_block", "out-of-bounds"},
                                       {"long_after_free", "use-after-free"},
                                       {"pageable_vector", "pageable-memory"},
                                       {"unwritten_device", "uninitialized"}}) {
    const Result result = check(errors("-O2").path(), {{scenario}, 1, 1, {"--allow", rule}});
    CHECK(result.status == 0);
    CHECK(result.err.starts_with(fmt::format("shmemlab: warning: {}: ", rule)));
  }
}

TEST_CASE("an overrun of shared memory does not harm a plain run" * doctest::skip(sanitized())) {
  errors("-O2").passes({{"far_past_shared"}}, 2);
}

}  // namespace
}  // namespace shmemlab::test::check_memory_cases
