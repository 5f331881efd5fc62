// Compares the detector with an oracle that shares none of its ideas: a graph with a node for each
// statement and for each effect of an operation, in which every pair of accesses is looked at.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdlib>
#include <random>

#include "tests/programs/races_script.h"
#include "tests/support/programs.hpp"

namespace shmemlab::test::check_oracle_cases {
namespace {

using Script = std::vector<Statement>;
using Nodes = std::bitset<1024>;
using Bytes = std::bitset<script_bytes>;

Bytes bytes_of(int first, int count, int stride = 1) {
  Bytes bytes;
  for (int i = 0; i < count; ++i) bytes.set(first + (i * stride));
  return bytes;
}

class Oracle {
 public:
  Oracle(int pes, std::string_view delivery) : now_(pes), last_dest_(pes), delivery_(delivery) {}

  void add(const Statement& s) {
    if (s.verb >= do_sync) return add_collective(s);
    if (s.verb <= do_store)
      return touch(now_[s.pe], s.target, bytes_of(s.there, s.bytes), s.verb == do_store);
    if (s.verb < do_wait) return add_operation(s);
    if (s.verb == do_wait) now_[s.pe] |= flags_[s.flag];
    for (Operation& earlier : operations_) {
      if (earlier.made.pe != s.pe || earlier.made.context != s.context) continue;
      earlier.fenced = earlier.fenced || s.verb == do_fence;
      if (s.verb == do_quiet || (s.verb == do_quiet_pe && earlier.made.target == s.target))
        now_[s.pe] |= earlier.complete;
    }
  }

  /// As a report names them.
  std::set<std::string> racy_bytes;

 private:
  struct Access {
    int owner;
    Bytes bytes;
    bool writes;
    int atomic_bytes;
  };

  struct Operation {
    Statement made;
    Nodes delivered;  ///< What an operation that is fenced after it comes after.
    Nodes complete;
    bool fenced = false;
  };

  /// Adds a node after `before`, which then includes it.
  void touch(Nodes& before, int owner, Bytes bytes, bool writes, int atomic_bytes = 0) {
    for (std::size_t node = 0; node < accesses_.size(); ++node) {
      const Access& other = accesses_[node];
      const bool exclusive = atomic_bytes != 0 && atomic_bytes == other.atomic_bytes;
      if (before[node] || other.owner != owner || !(writes || other.writes) || exclusive) continue;
      const Bytes both = bytes & other.bytes;
      for (int byte = 0; both.any() && byte < script_bytes; ++byte) {
        if (both[byte])
          racy_bytes.insert(fmt::format("{}`data` on PE {}",
                                        byte == 0 ? "" : fmt::format("byte {} of ", byte), owner));
      }
    }
    before.set(accesses_.size());
    accesses_.push_back({owner, bytes, writes, atomic_bytes});
  }

  void add_operation(const Statement& s) {
    const auto is = [&](auto... verbs) { return ((s.verb == verbs) || ...); };
    const bool in_order = delivery_ == "ordered";
    const bool gets = is(do_get, do_get_nbi, do_iget);
    const bool strided = is(do_iput, do_iget);
    const Bytes here = bytes_of(s.here, s.bytes, strided ? 2 : 1);
    const Bytes there = bytes_of(s.there, s.bytes, strided ? 3 : 1);
    if (is(do_put, do_iput, do_put_signal)) touch(now_[s.pe], s.pe, here, false);
    Nodes ahead;
    for (const Operation& earlier : operations_) {
      const Statement& made = earlier.made;
      if (made.pe != s.pe || made.context != s.context || made.target != s.target) continue;
      if (in_order) ahead |= earlier.complete;
      if (earlier.fenced && !gets) ahead |= earlier.delivered;
    }
    Nodes effect = now_[s.pe] | (in_order ? ahead : Nodes());
    if (is(do_put_nbi, do_put_signal_nbi)) touch(effect, s.pe, here, false);
    effect |= ahead;
    if (is(do_add_int, do_add_long)) {
      touch(effect, s.target, there, true, s.bytes);
    } else if (!is(do_fetch, do_fetch_nbi, do_set_flag, do_put_flag)) {
      touch(effect, s.target, there, !gets);
    }
    const Nodes delivered = gets ? Nodes() : effect;
    if (gets) touch(effect, s.pe, here, true);
    if (is(do_fetch_nbi)) {
      Nodes fetch = in_order ? effect : now_[s.pe];
      touch(fetch, s.pe, here, true);
      effect |= fetch;
    }
    flags_[s.flag] = delivered;
    operations_.push_back({s, delivered, effect});
    if (is(do_get, do_iget, do_fetch) || delivery_ == "eager") now_[s.pe] = effect;
  }

  void add_collective(const Statement& s) {
    if (s.verb == do_broadcast) return add_broadcast(s);
    Nodes all;
    for (int pe = 0; pe < std::ssize(now_); ++pe) {
      if (s.verb == do_barrier) add({do_quiet, pe});
      all |= now_[pe];
    }
    now_.assign(now_.size(), all);
  }

  void add_broadcast(const Statement& s) {
    const Nodes root = now_[0];
    touch(now_[0], 0, bytes_of(s.here, s.bytes), false);
    for (std::size_t pe = 0; pe < now_.size(); ++pe) {
      const bool may_be_early = pe != 0 && delivery_ == "any";
      last_dest_[pe] |= may_be_early ? now_[pe] & root : now_[pe];
      touch(last_dest_[pe], static_cast<int>(pe), bytes_of(s.there, s.bytes), true);
      now_[pe] |= last_dest_[pe] | root;
    }
  }

  std::vector<Nodes> now_;  ///< What each PE's next statement comes after.
  std::vector<Nodes> last_dest_;
  std::string_view delivery_;
  std::vector<Access> accesses_;
  std::vector<Operation> operations_;
  std::array<Nodes, script_flags> flags_;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::set<std::string> racy_bytes(const Script& script) const {
    Oracle oracle(pes, delivery);
    for (const Statement& statement : script) oracle.add(statement);
    return oracle.racy_bytes;
  }

  /// Statements that would race are left out, so many of the rest only just do not.
  Script clean() {
    Script script;
    Oracle oracle(pes, delivery);
    for (const int length = 10 + below(60); std::ssize(script) < length;) {
      const Statement next = statement(script);
      Oracle extended = oracle;
      extended.add(next);
      if (!extended.racy_bytes.empty()) continue;
      oracle = std::move(extended);
      script.push_back(next);
    }
    return script;
  }

  /// Takes out or weakens one step of synchronisation, if there is one that is needed.
  Script damaged(const Script& script) {
    for (int tries = 0; tries < 200; ++tries) {
      Script changed = script;
      const auto step = changed.begin() + below(static_cast<int>(script.size()));
      if (step->verb < do_wait) continue;
      if (below(2) == 0 && (step->verb == do_barrier || step->verb == do_quiet)) {
        --step->verb;
      } else {
        changed.erase(step);
      }
      if (!racy_bytes(changed).empty()) return changed;
    }
    return script;
  }

 private:
  std::mt19937 random_;
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  Statement statement(const Script& script) {
    Statement s{below(verb_count), below(pes), below(4) / 3,  below(pes),
                below(24),         below(24),  1 + below(12), static_cast<int>(script.size())};
    if (below(5) == 0) s.verb = below(2) == 0 ? do_fence : do_wait;
    if (s.verb >= do_sync && below(3) != 0) s.verb = below(do_add_int);
    if (s.verb == do_broadcast && below(2) == 0) s.here += 28;
    if (s.verb == do_add_int || s.verb == do_add_long || s.verb == do_fetch_nbi) {
      s.bytes = s.verb == do_add_int ? 4 : 8;
      s.there -= s.there % s.bytes;
      s.here -= s.here % s.bytes;
    }
    if (s.verb == do_wait) {
      const Statement* sent = nullptr;
      for (const Statement& earlier : script) {
        if (earlier.verb >= do_put_signal && earlier.verb <= do_put_flag && below(3) != 0)
          sent = &earlier;
      }
      return sent != nullptr ? Statement{do_wait, sent->target, 0, 0, 0, 0, 0, sent->flag}
                             : statement(script);
    }
    return is_modelled(s, script) ? s : statement(script);
  }

  /// The graph has no call that overlaps itself, and no fence before a store to its target.
  static bool is_modelled(const Statement& s, const Script& script) {
    if (s.verb == do_broadcast)
      return (bytes_of(s.here, s.bytes) & bytes_of(s.there, s.bytes)).none();
    if (s.verb != do_store) return s.verb == do_load || s.verb >= do_wait || s.target != s.pe;
    return s.target == s.pe || std::ranges::none_of(script, [&](const Statement& earlier) {
             return earlier.pe == s.pe && (earlier.verb == do_fence || earlier.verb == do_quiet);
           });
  }

 public:
  const int pes = 2 + below(3);
  const std::string_view delivery = std::array{"any", "any", "any", "ordered", "eager"}[below(5)];
};

/// Returns whether the script has a race.
bool compare(const Program& program, const Generator& generator, const Script& script,
             unsigned seed) {
  Words command{tool("shmemlab"),
                "check",
                "-n",
                std::to_string(generator.pes),
                "--seed",
                std::to_string(seed),
                "--delivery",
                std::string(generator.delivery),
                program.path()};
  for (const Statement& s : script) {
    command.push_back(fmt::format("{},{},{},{},{},{},{},{}", s.verb, s.pe, s.context, s.target,
                                  s.there, s.here, s.bytes, s.flag));
  }
  const Result result = execute(command, seed % 25 == 0 ? Words{"PADDING=5000"} : Words{});
  const std::set<std::string> racy = generator.racy_bytes(script);
  INFO(fmt::format("{}\n{}the oracle has: {}", fmt::join(command, " "), result.err,
                   fmt::join(racy, ", ")));
  REQUIRE(result.status == (racy.empty() ? 0 : 66));
  constexpr std::string_view opening = "shmemlab: race: on ";
  int reports = 0;
  for (const std::string& line : lines_of(result.err)) {
    if (!line.starts_with(opening)) continue;
    ++reports;
    REQUIRE(racy.contains(line.substr(opening.size(), line.find(',') - opening.size())));
  }
  REQUIRE((reports == 0) == racy.empty());
  return reports != 0;
}

TEST_CASE("the detector agrees with a brute-force oracle on generated programs") {
  const char* asked = std::getenv("ORACLE_PROGRAMS");
  const unsigned count = asked != nullptr ? std::stoul(asked) : sanitized() ? 30 : 150;
  const Program program("races_script.c", {"-O1", "-fsanitize=shmem"});
  unsigned racy = 0;
  for (unsigned seed = 1; seed <= count; ++seed) {
    Generator generator(seed);
    const Script script = generator.clean();
    CHECK_FALSE(compare(program, generator, script, seed));
    if (compare(program, generator, generator.damaged(script), seed)) ++racy;
  }
  MESSAGE(racy, " of ", 2 * count, " programs have a race");
  CHECK(racy > count / 2);
}

}  // namespace
}  // namespace shmemlab::test::check_oracle_cases
