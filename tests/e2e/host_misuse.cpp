// Each rule that a host program can break is reported with its PE, call and line.

#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::host_misuse_cases {
namespace {

Program mistakes(const char* level = "-O2") { return Program("host_misuse.c", {level}); }
std::string line(std::string_view marker) { return mistakes().line(marker); }

/// `caller` opens the report: "PE 1 called NAME", or less if either PE may be the one.
void check_report(const std::string& scenario, const std::string& caller, Words parts) {
  CAPTURE(scenario);
  parts.push_back(caller + " at ");
  parts.push_back(line(scenario));
  for (const char* level : {"-O0", "-O2"}) {
    check_finding(mistakes(level).run({{scenario}}), "misuse", parts);
  }
}

void check_fatal(const std::string& scenario, const std::string& rule, const std::string& caller,
                 Words parts = {}) {
  parts.push_back("The rule is " + rule);
  check_report(scenario, caller, parts);
}

void check_survivable(const std::string& scenario, const std::string& rule,
                      const std::string& caller, Words parts = {}) {
  parts.push_back("`--allow " + rule + "`");
  check_report(scenario, caller, parts);
  const Result allowed = mistakes().run({.arguments = {scenario}, .options = {"--allow", rule}});
  INFO(scenario, "\n", allowed.err);
  CHECK(allowed.err.starts_with("shmemlab: warning: " + rule));
  check_contains(allowed.err, {line(scenario)});
  // AddressSanitizer has its own say about the bytes after a global.
  if (sanitized() && (scenario == "past_global" || scenario == "short_collect")) {
    return check_contains(allowed.err, {"AddressSanitizer: use-after-poison"});
  }
  CHECK(allowed.status == 0);
  CHECK(allowed.err.find("shmemlab: ", 1) == std::string::npos);
}

TEST_CASE("calls outside init and finalize") {
  check_fatal("put_before_init", "before-init", "shmem_long_p", {"not been initialized"});
  check_fatal("put_after_finalize", "before-init", "PE 1 called shmem_long_p", {line("finalize")});
  check_survivable("query_before_init", "before-init", "shmem_n_pes");
  check_survivable("free_after_finalize", "before-init", "PE 1 called shmem_free");
}

TEST_CASE("PEs outside their team") {
  check_fatal("pe_too_large", "bad-pe", "PE 1 called shmem_long_p", {"PE 2 is outside"});
  check_fatal("world_number", "bad-pe", "PE 1 called shmem_ctx_signal_add");
  check_fatal("bad_root", "bad-pe", "PE 1 called shmem_long_broadcast", {"root is -1"});
  check_fatal("outside_set", "bad-pe", "PE 1 called shmem_barrier", {"active set"});
}

TEST_CASE("addresses that are not symmetric") {
  check_fatal("stack_dest", "not-symmetric", "PE 1 called shmem_long_put", {"on the stack"});
  check_fatal("malloc_source", "not-symmetric", "PE 1 called shmem_getmem", {"source", "malloc"});
  check_fatal("direct_dest", "not-symmetric", "PE 1 called shmem_long_atomic_inc",
              {"`data` on PE 0"});
  check_survivable("stack_reduce", "private-buffer", "shmem_long_sum_reduce", {"source"});
  check_survivable("stack_wait", "private-buffer", "PE 1 called shmem_long_wait_until");
}

TEST_CASE("accesses outside a live object") {
  check_survivable("past_block", "out-of-bounds", "PE 1 called shmem_putmem",
                   {"[0, 21)", "20 bytes", line("small_block")});
  check_survivable("past_global", "out-of-bounds", "PE 1 called shmem_long_get", {"`data`"});
  check_fatal("huge_count", "out-of-bounds", "PE 1 called shmem_long_put");
  check_survivable("short_collect", "out-of-bounds", "shmem_long_collect", {"`result`"});
  check_survivable("freed_block", "use-after-free", "PE 1 called shmem_long_p",
                   {line("first_free")});
  check_survivable("double_free", "bad-free", "shmem_free", {"already freed"});
  check_survivable("inner_free", "bad-free", "shmem_free", {"byte 8"});
  check_fatal("unchecked_malloc", "null-pointer", "PE 1 called shmem_long_p",
              {line("failed_malloc") + " returned null", "SHMEM_SYMMETRIC_SIZE"});
  check_fatal("null_output", "null-pointer", "PE 1 called shmem_ctx_get_team");
}

TEST_CASE("bad arguments") {
  check_survivable("odd_address", "misaligned", "PE 1 called shmem_int_atomic_set");
  check_survivable("odd_alignment", "misaligned", "shmem_align", {"is 24"});
  check_report("foreign_signal", "PE 1 called shmem_putmem_signal", {"is 10", "bad-operator"});
  check_fatal("bad_comparison", "bad-operator", "PE 1 called shmem_long_wait_until", {"is 99"});
  check_fatal("zero_stride", "bad-argument", "PE 1 called shmem_long_iput", {"dest stride is 0"});
  check_survivable("shifted_reduce", "overlap", "shmem_long_max_reduce");
}

TEST_CASE("bad teams and contexts") {
  check_survivable("destroyed_team", "stale-team", "PE 1 called shmem_team_n_pes",
                   {line("team_destroy")});
  check_fatal("replaced_team", "stale-team", "PE 1 called shmem_team_sync");
  check_survivable("destroyed_context", "stale-context", "PE 1 called shmem_ctx_long_p",
                   {line("context_destroy")});
  check_fatal("non_member", "invalid-handle", "PE 1 called shmem_team_sync", {"TEAM_INVALID"});
  check_fatal("wild_team", "invalid-handle", "PE 1 called shmem_team_my_pe");
  check_fatal("refused_context", "invalid-handle", "PE 1 called shmem_ctx_long_p",
              {"its 4096 contexts (SHMEMLAB_MAX_CONTEXTS)"});
  check_survivable("destroyed_world", "predefined-handle", "PE 1 called shmem_team_destroy");
  check_survivable("destroyed_default", "predefined-handle", "PE 1 called shmem_ctx_destroy");
  check_survivable("borrowed_context", "private-context", "of PE 1 called shmem_ctx_quiet");
  check_survivable("surviving_context", "private-context", "PE 1 called shmem_team_destroy");
}

TEST_CASE("members that disagree on a collective") {
  const std::string mismatch = "collective-mismatch";
  check_fatal("other_order", mismatch, "PE 0 called shmem_malloc",
              {"PE 1 called shmem_long_broadcast", line("broadcast")});
  check_fatal("other_root", mismatch, "PE 1 called shmem_long_broadcast", {"root 0", "root 1"});
  check_fatal("other_count", mismatch, "PE 1 called shmem_long_sum_reduce",
              {"8 bytes", "16 bytes"});
  check_survivable("other_triplet", mismatch, "PE 1 called shmem_team_split_strided",
                   {"start 0", "start 1"});
  check_survivable("other_size", "allocation-mismatch", "PE 1 called shmem_malloc",
                   {"64 bytes", "128 bytes"});
  check_survivable("other_dest", "buffer-mismatch", "PE 1 called shmem_long_sum_reduce",
                   {"byte 8 of `result`"});
  check_survivable("lone_broadcast", "unfinished-collective", "PE 1 called shmem_long_broadcast",
                   {"PE 0 never did"});
  check_fatal("two_threads", "concurrent-collectives", "shmem_team_sync", {"shmem_sync_all"});
}

TEST_CASE("the portable algorithms notice disagreement too") {
  for (const char* scenario : {"other_order", "other_root", "other_count", "other_triplet",
                               "other_dest", "short_collect"}) {
    INFO(std::string(scenario));
    check_finding(
        mistakes().run({.arguments = {scenario}, .environment = {"SHMEMLAB_COLLECTIVES=portable"}}),
        "misuse", {line(scenario)});
  }
}

TEST_CASE("locks taken or released out of turn") {
  check_survivable("free_lock", "lock-order", "PE 1 called shmem_clear_lock", {"`lock`"});
  check_fatal("held_lock", "lock-order", "PE 1 called shmem_set_lock", {"already holds"});
}

TEST_CASE("allowing a rule allows no other, and no case that cannot be survived") {
  const Words options{"--allow", "out-of-bounds,overlap", "--allow", "bad-free"};
  for (const char* scenario : {"freed_block", "huge_count"}) {
    check_finding(mistakes().run({.arguments = {scenario}, .options = options}), "misuse",
                  {line(scenario)});
  }
}

}  // namespace
}  // namespace shmemlab::test::host_misuse_cases
