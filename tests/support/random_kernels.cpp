#include "tests/support/random_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace shmemlab::test {
namespace {

using Word = std::uint32_t;
using Mask = std::uint64_t;
using Words64 = std::array<Word, 64>;

constexpr unsigned blocks = 2;
constexpr unsigned most_threads = 128;
constexpr std::array<std::array<unsigned, 3>, 4> shapes{
    {{128, 1, 1}, {40, 3, 1}, {16, 2, 3}, {70, 1, 1}}};

constexpr const char* prelude = R"(#include <hip/hip_runtime.h>

#include <cstdio>

#ifndef EXCHANGE
#define EXCHANGE
#endif

struct Memory {
  EXCHANGE unsigned* shared;
  EXCHANGE unsigned* global;
  const unsigned* input;
};
using Function = unsigned (*)(Memory, unsigned, unsigned, int);

template <Function body>
__global__ void kernel(unsigned* global, const unsigned* input, unsigned* results) {
  __shared__ unsigned shared[128];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  for (unsigned i = thread; i < 128; i += threads) shared[i] = i;
  __syncthreads();
  const unsigned first = thread / warpSize * warpSize;
  const Memory memory{shared + first, global + 128 * blockIdx.x + first, input};
  results[128 * blockIdx.x + thread] = body(memory, input[thread], blockIdx.x, 2);
}

template <Function body>
void run(dim3 block) {
  static unsigned words[768];
  for (unsigned i = 0; i < 768; ++i) words[i] = i < 256 ? 0 : i * 2654435761u >> 7;
  unsigned* all = nullptr;
  if (hipMalloc(&all, sizeof words) != hipSuccess) exit(1);
  (void)hipMemcpy(all, words, sizeof words, hipMemcpyHostToDevice);
  kernel<body><<<2, block>>>(all + 256, all + 512, all);
  (void)hipMemcpy(words, all, sizeof words, hipMemcpyDeviceToHost);
  unsigned digest = 0;
  for (unsigned i = 0; i < 512; ++i) digest = digest * 31 + words[i];
  printf("%08x\n", digest);
  (void)hipFree(all);
}
)";

Word initial_word(unsigned index) { return index * 2654435761U >> 7U; }

struct Wave {
  unsigned size = 0;
  unsigned first_thread = 0;
  std::array<unsigned, 3> shape{};
  Word* shared = nullptr;
  Word* global = nullptr;
};

/// One call of a function, for all lanes.
struct Frame {
  const Wave& wave;
  Mask active = 0;
  Word depth = 0;
  std::array<Words64, 4> variables{};
  std::array<Words64, 4> own{};  ///< A local array.
  std::array<Words64, 4> counters{};
  Mask continuing = 0;
  Mask broken = 0;
  Words64 results{};

  void for_lanes(const std::function<void(unsigned)>& action) const {
    for (unsigned lane = 0; lane < 64; ++lane) {
      if ((active >> lane & 1U) != 0) action(lane);
    }
  }
};

struct Expression {
  std::string text;
  std::function<Word(const Frame&, unsigned lane)> value;

  [[nodiscard]] Words64 in_all(const Frame& frame) const {
    Words64 values{};
    frame.for_lanes([&](unsigned lane) { values.at(lane) = value(frame, lane); });
    return values;
  }
  [[nodiscard]] Mask holds(const Frame& frame) const {
    Mask lanes = 0;
    frame.for_lanes([&](unsigned lane) { lanes |= Mask{value(frame, lane) != 0} << lane; });
    return lanes;
  }
};

struct Statement {
  std::string text;
  std::function<void(Frame&)> run;
};

struct Function {
  std::string name;
  bool uses_memory = false;
  Statement body;

  [[nodiscard]] Words64 call(const Wave& wave, Mask lanes, const Words64& first,
                             const Words64& second, Word depth) const {
    Frame frame{wave, lanes, depth, {first, second, first, second}};
    body.run(frame);
    return frame.results;
  }
};

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {}

  std::shared_ptr<Function> function(bool uses_memory, unsigned statements) {
    auto made = std::make_shared<Function>(Function{fmt::format("f{}", ++functions_), uses_memory});
    current_ = made.get();
    may_recurse_ = below(3) == 0;
    const Statement body = block({uses_memory}, statements);
    const Statement last = leave("return");
    made->body = sequence({body, last});
    source += fmt::format(
        "\n__device__ {}unsigned {}(Memory m, unsigned v0, unsigned v1, int depth) {{\n"
        "unsigned v2 = v0, v3 = v1, own[4] = {{}};\nconst unsigned lane = __lane_id();\n{}}}\n",
        below(3) == 0 ? "__attribute__((noinline)) " : "", made->name, made->body.text);
    return made;
  }

  unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }

  std::string source = prelude;
  std::vector<std::shared_ptr<Function>> callees;

 private:
  struct Scope {
    bool uses_memory = false;
    unsigned loops = 0;
    unsigned depth = 0;

    [[nodiscard]] Scope inner(bool keeps_memory, unsigned more_loops = 0) const {
      return {uses_memory && keeps_memory, loops + more_loops, depth + 1};
    }
  };

  Expression variable() {
    const unsigned number = below(4);
    return {fmt::format("v{}", number),
            [=](const Frame& frame, unsigned lane) { return frame.variables.at(number).at(lane); }};
  }

  /// Such values are what the plugin finds strides in.
  Expression place() {
    const auto x = [](const Frame& frame, unsigned lane) {
      return (frame.wave.first_thread + lane) % frame.wave.shape[0];
    };
    const Word k = below(40);
    switch (below(6)) {
      case 0: return {"lane", [](const Frame&, unsigned lane) { return lane; }};
      case 1:
        return {"threadIdx.y", [](const Frame& frame, unsigned lane) {
                  return (frame.wave.first_thread + lane) / frame.wave.shape[0] %
                         frame.wave.shape[1];
                }};
      case 2:
        return {fmt::format("((threadIdx.x + {}) / 16)", k),
                [=](const Frame& frame, unsigned lane) { return (x(frame, lane) + k) / 16; }};
      case 3:
        return {fmt::format("((threadIdx.x - {}) % 24)", k),
                [=](const Frame& frame, unsigned lane) { return (x(frame, lane) - k) % 24; }};
      case 4:
        return {fmt::format("(({} - lane) & 31)", k),
                [=](const Frame&, unsigned lane) { return (k - lane) & 31U; }};
      default: return {"threadIdx.x", x};
    }
  }

  Expression expression(Scope scope, unsigned depth = 2) {
    const Word k = below(1000) + 1;
    const unsigned kind = below(depth == 0 ? 5 : 9);
    if (kind == 0) return place();
    if (kind == 1 && scope.loops != 0) {
      const unsigned loop = below(scope.loops);
      return {fmt::format("i{}", loop),
              [=](const Frame& frame, unsigned lane) { return frame.counters.at(loop).at(lane); }};
    }
    if (kind == 2) {
      const Expression index = place();
      return {fmt::format("m.input[{}]", index.text), [=](const Frame& frame, unsigned lane) {
                return initial_word(512 + index.value(frame, lane));
              }};
    }
    if (kind < 5) return variable();
    const Expression a = expression(scope, depth - 1);
    const Expression b = expression(scope, depth - 1);
    const auto combined = [&](const std::string& text, auto combine) {
      return Expression{text, [=](const Frame& frame, unsigned lane) {
                          return combine(a.value(frame, lane), b.value(frame, lane));
                        }};
    };
    if (kind == 5)
      return combined(fmt::format("({} ^ {} >> 3)", a.text, b.text),
                      [](Word p, Word q) { return p ^ (q >> 3U); });
    if (kind == 6)
      return combined(fmt::format("({0} % 3 ? {0} : {1})", a.text, b.text),
                      [](Word p, Word q) { return p % 3 != 0 ? p : q; });
    return combined(fmt::format("({} * {} + {})", a.text, k, b.text),
                    [=](Word p, Word q) { return (p * k) + q; });
  }

  /// No compiler can tell its outcome from another's, and so take a loop's end out of the loop.
  Expression unforeseeable() {
    const Expression value = variable();
    const Word k = below(1U << 20U) | 1U;
    return {
        fmt::format("({} + m.input[1]) * {} >> 30 == 0", value.text, k),
        [=](const Frame& frame, unsigned lane) {
          return static_cast<Word>((value.value(frame, lane) + initial_word(513)) * k >> 30U == 0);
        }};
  }

  Expression condition(Scope scope) {
    if (below(4) == 0) return unforeseeable();
    const bool by_place = below(2) == 0;
    const Expression a = by_place ? place() : expression(scope, 1);
    const Word low = below(12);
    const Word span = below(30) + 1;
    if (by_place) {
      return {fmt::format("{} - {} < {}", a.text, low, span),
              [=](const Frame& frame, unsigned lane) {
                return static_cast<Word>(a.value(frame, lane) - low < span);
              }};
    }
    const Expression b = condition(scope);
    return {fmt::format("({} % 5 < 2 || {})", a.text, b.text),
            [=](const Frame& frame, unsigned lane) {
              return static_cast<Word>(a.value(frame, lane) % 5 < 2 || b.value(frame, lane) != 0);
            }};
  }

  static Statement sequence(const std::vector<Statement>& parts) {
    Statement all{"", [=](Frame& frame) {
                    for (const Statement& part : parts) {
                      if (frame.active != 0) part.run(frame);
                    }
                  }};
    for (const Statement& part : parts) all.text += part.text;
    return all;
  }

  Statement block(Scope scope, unsigned count) {
    std::vector<Statement> parts;
    while (parts.size() < count) parts.push_back(statement(scope));
    return sequence(parts);
  }

  /// All lanes work out their values before any variable changes.
  Statement accumulate(const std::string& text, const std::function<Words64(Frame&)>& values) {
    const unsigned number = below(4);
    return {fmt::format("v{} += {};\n", number, text), [=](Frame& frame) {
              const Words64 all = values(frame);
              frame.for_lanes(
                  [&](unsigned lane) { frame.variables.at(number).at(lane) += all.at(lane); });
            }};
  }
  Statement accumulate(const Expression& value) {
    return accumulate(value.text, [=](const Frame& frame) { return value.in_all(frame); });
  }

  Statement access_memory(Scope scope) {
    const bool is_shared = below(2) == 0;
    const char* name = is_shared ? "m.shared" : "m.global";
    const auto words = [=](const Frame& frame) {
      return is_shared ? frame.wave.shared : frame.wave.global;
    };
    const Expression any = expression(scope, 1);
    const Word step = below(2) == 0 ? 1 : (2 * below(8)) + 1;
    const Word offset = below(3);
    const auto own_index = [=](const Frame& frame, unsigned lane) {
      return ((lane * step) + offset) % frame.wave.size;
    };
    const std::string own = fmt::format("{}[(lane * {} + {}) % warpSize]", name, step, offset);
    const std::string other = fmt::format("{}[{} % 32]", name, any.text);
    switch (below(6)) {
      case 0:
        return accumulate({other, [=](const Frame& frame, unsigned lane) {
                             return words(frame)[any.value(frame, lane) % 32];
                           }});
      case 1:
        return accumulate({own, [=](const Frame& frame, unsigned lane) {
                             return words(frame)[own_index(frame, lane)];
                           }});
      case 2:
        return {fmt::format("atomicAdd((unsigned*)&{}, lane);\n", other), [=](Frame& frame) {
                  frame.for_lanes(
                      [&](unsigned lane) { words(frame)[any.value(frame, lane) % 32] += lane; });
                }};
      default: break;
    }
    const bool copies = below(2) == 0;
    const Expression value{copies ? other + " + 1" : any.text,
                           [=](const Frame& frame, unsigned lane) {
                             const Word word = any.value(frame, lane);
                             return copies ? words(frame)[word % 32] + 1 : word;
                           }};
    return {fmt::format("{} = {};\n", own, value.text), [=](Frame& frame) {
              const Words64 all = value.in_all(frame);
              frame.for_lanes(
                  [&](unsigned lane) { words(frame)[own_index(frame, lane)] = all.at(lane); });
            }};
  }

  Statement use_local_array(Scope scope) {
    const Expression index = expression(scope, 1);
    const Expression value = variable();
    return sequence({{fmt::format("own[{} % 4] = {};\n", index.text, value.text),
                      [=](Frame& frame) {
                        frame.for_lanes([&](unsigned lane) {
                          frame.own.at(index.value(frame, lane) % 4).at(lane) =
                              value.value(frame, lane);
                        });
                      }},
                     accumulate({"own[lane % 4]", [](const Frame& frame, unsigned lane) {
                                   return frame.own.at(lane % 4).at(lane);
                                 }})});
  }

  Statement cross_lanes(Scope scope) {
    const Expression value = expression(scope, 1);
    const Expression source = expression(scope, 1);
    const Expression vote = condition(scope);
    const Word bits = 1U << below(5);
    // An inactive lane gives zero.
    const auto from_lane = [&](const std::string& text, const auto& lane_of) {
      return accumulate({text, [=](const Frame& frame, unsigned lane) {
                           const unsigned from = lane_of(frame, lane);
                           return (frame.active >> from & 1U) != 0 ? value.value(frame, from) : 0;
                         }});
    };
    switch (below(4)) {
      case 0:
        return from_lane(fmt::format("__shfl({}, {} % warpSize)", value.text, source.text),
                         [=](const Frame& frame, unsigned lane) {
                           return source.value(frame, lane) % frame.wave.size;
                         });
      case 1:
        return from_lane(fmt::format("__shfl_xor({}, {})", value.text, bits),
                         [=](const Frame&, unsigned lane) { return lane ^ bits; });
      case 2:
        return from_lane(
            fmt::format("__builtin_amdgcn_readfirstlane({})", value.text),
            [](const Frame& frame, unsigned) { return std::countr_zero(frame.active); });
      default:
        return accumulate(fmt::format("__ballot({}) % 1000003", vote.text),
                          [=](const Frame& frame) {
                            Words64 all{};
                            all.fill(static_cast<Word>(vote.holds(frame) % 1000003));
                            return all;
                          });
    }
  }

  /// Runs a statement for some of the active lanes.
  static Mask run_for(Frame& frame, Mask lanes, const Statement& statement) {
    frame.active = lanes;
    if (lanes != 0) statement.run(frame);
    return frame.active;
  }

  static Statement branch(const Expression& test, const Statement& yes, const Statement& no) {
    return {fmt::format("if ({}) {{\n{}}}{}\n", test.text, yes.text,
                        no.text.empty() ? "" : " else {\n" + no.text + "}"),
            [=](Frame& frame) {
              const Mask taken = test.holds(frame);
              const Mask others = frame.active & ~taken;
              const Mask through = run_for(frame, taken, yes);
              frame.active = through | run_for(frame, others, no);
            }};
  }

  Statement choose(Scope scope) {
    const Expression selector = expression(scope, 1);
    const std::array arms{accumulate(expression(scope)), cross_lanes(scope), cross_lanes(scope)};
    return {fmt::format("switch ({} % 4) {{\ncase 0: {}break;\ncase 2: {}break;\ndefault: {}}}\n",
                        selector.text, arms[0].text, arms[1].text, arms[2].text),
            [=](Frame& frame) {
              std::array<Mask, 3> lanes{};
              frame.for_lanes([&](unsigned lane) {
                const Word value = selector.value(frame, lane) % 4;
                lanes.at(value % 2 == 0 ? value / 2 : 2) |= Mask{1} << lane;
              });
              for (unsigned arm = 0; arm < 3; ++arm) run_for(frame, lanes.at(arm), arms.at(arm));
              frame.active = lanes[0] | lanes[1] | lanes[2];
            }};
  }

  Statement loop(Scope scope) {
    const unsigned level = scope.loops;
    const unsigned kind = below(3);
    // The kinds have a fixed count, a grid's stride, and a count that follows the data.
    const Expression zero{"0", [](const Frame&, unsigned) { return Word{0}; }};
    const Expression start = kind == 1 ? place() : zero;
    const Word step = kind == 1 ? 23 : 1;
    const Word limit = kind == 1 ? 60 : below(3) + 2;
    const Expression bound = kind == 2 ? variable() : zero;
    const Statement body = block(scope.inner(true, 1), below(3) + 1);
    const Expression goes_on{fmt::format("i{} < {} + {} % 3", level, limit, bound.text),
                             [=](const Frame& frame, unsigned lane) {
                               return static_cast<Word>(frame.counters.at(level).at(lane) <
                                                        limit + (bound.value(frame, lane) % 3));
                             }};
    return {fmt::format("for (unsigned i{0} = {1}; {2}; i{0} += {3}) {{\n{4}}}\n", level,
                        start.text, goes_on.text, step, body.text),
            [=](Frame& frame) {
              const Mask outer_continuing = frame.continuing;
              const Mask outer_broken = std::exchange(frame.broken, 0);
              frame.counters.at(level) = start.in_all(frame);
              while (frame.active != 0) {
                const Mask staying = goes_on.holds(frame);
                frame.broken |= frame.active & ~staying;
                frame.continuing = 0;
                const Mask through = run_for(frame, staying, body);
                frame.active = through | frame.continuing;
                for (Word& counter : frame.counters.at(level)) counter += step;
              }
              frame.active = std::exchange(frame.broken, outer_broken);
              frame.continuing = outer_continuing;
            }};
  }

  static Statement leave(const std::string& how) {
    const bool returns = how == "return";
    return {how + (returns ? " v0 + 3 * v1 + 5 * v2 + 7 * v3;\n" : ";\n"), [=](Frame& frame) {
              const auto& v = frame.variables;
              if (returns) {
                frame.for_lanes([&](unsigned lane) {
                  frame.results.at(lane) = v[0].at(lane) + (3 * v[1].at(lane)) +
                                           (5 * v[2].at(lane)) + (7 * v[3].at(lane));
                });
              } else {
                (how == "break" ? frame.broken : frame.continuing) |= frame.active;
              }
              frame.active = 0;
            }};
  }

  Statement call(Scope scope) {
    const Expression first = expression(scope, 1);
    const Expression second = variable();
    const auto arguments = [&](const char* depth) {
      return fmt::format("(m, {}, {}, {})", first.text, second.text, depth);
    };
    const auto invoke = [=](const Function& callee, const Frame& frame, Mask lanes, Word depth) {
      return lanes == 0
                 ? Words64{}
                 : callee.call(frame.wave, lanes, first.in_all(frame), second.in_all(frame), depth);
    };
    const Function* self = current_;
    if (scope.loops == 0 && scope.uses_memory == self->uses_memory &&
        std::exchange(may_recurse_, false)) {
      return branch({"depth > 0", [](const Frame& frame, unsigned) { return frame.depth; }},
                    accumulate(self->name + arguments("depth - 1"),
                               [=](const Frame& frame) {
                                 return invoke(*self, frame, frame.active, frame.depth - 1);
                               }),
                    sequence({}));
    }
    if (callees.empty()) return accumulate(first);
    const auto one = callees.at(below(callees.size()));
    const auto other = callees.at(below(callees.size()));
    if (one->uses_memory && !scope.uses_memory) return accumulate(first);
    if (one == other || other->uses_memory || one->uses_memory) {
      return accumulate(one->name + arguments("1"),
                        [=](const Frame& frame) { return invoke(*one, frame, frame.active, 1); });
    }
    const Expression test = condition(scope);
    return accumulate(
        fmt::format("({} ? &{} : &{}){}", test.text, one->name, other->name, arguments("1")),
        [=](const Frame& frame) {
          const Mask lanes = test.holds(frame);
          Words64 all = invoke(*one, frame, lanes, 1);
          const Words64 rest = invoke(*other, frame, frame.active & ~lanes, 1);
          frame.for_lanes([&](unsigned lane) { all.at(lane) |= rest.at(lane); });
          return all;
        });
  }

  // A card may run the rest of a loop before or after an arm that jumps, so such an arm only
  // computes. For the same reason, an arm that uses memory has no `else`.
  Statement statement(Scope scope) {
    constexpr unsigned deepest = 3;
    switch (below(scope.depth < deepest ? 14 : 9)) {
      case 0: return use_local_array(scope);
      case 1:
      case 2: return cross_lanes(scope);
      case 3:
      case 4:
      case 5: return scope.uses_memory ? access_memory(scope) : accumulate(expression(scope));
      case 6: return call(scope);
      case 7: {
        const char* how =
            std::array{"return", "break", "continue"}.at(below(scope.loops != 0 ? 3 : 1));
        const Expression test = unforeseeable();
        return branch(test, sequence({accumulate(expression(scope)), leave(how)}), sequence({}));
      }
      case 8: return accumulate(expression(scope));
      case 9: return choose(scope);
      case 10:
      case 11: return loop(scope);
      default: break;
    }
    const bool has_else = below(3) == 0;
    const Expression test = condition(scope);
    const Statement yes = block(scope.inner(!has_else), below(3) + 1);
    return branch(test, yes, block(scope.inner(false), has_else ? 2 : 0));
  }

  std::mt19937_64 random_;
  unsigned functions_ = 0;
  const Function* current_ = nullptr;
  bool may_recurse_ = false;
};

Word digest_of(const Function& body, std::array<unsigned, 3> shape, unsigned wave_size) {
  std::vector<Word> words(512);
  for (unsigned i = 256; i < words.size(); ++i) words[i] = initial_word(i);
  const unsigned threads = shape[0] * shape[1] * shape[2];
  for (unsigned block = 0; block < blocks; ++block) {
    std::array<Word, most_threads> shared{};
    for (unsigned i = 0; i < most_threads; ++i) shared.at(i) = i;
    for (unsigned first = 0; first < threads; first += wave_size) {
      const unsigned start = (block * most_threads) + first;
      const unsigned lanes = std::min(wave_size, threads - first);
      Words64 inputs{};
      Words64 numbers{};
      numbers.fill(block);
      for (unsigned lane = 0; lane < lanes; ++lane)
        inputs.at(lane) = initial_word(512 + first + lane);
      const Wave wave{wave_size, first, shape, &shared.at(first), &words[256 + start]};
      const Words64 results = body.call(wave, ~Mask{0} >> (64 - lanes), inputs, numbers, 2);
      std::copy_n(results.begin(), lanes, &words[start]);
    }
  }
  Word digest = 0;
  for (const Word word : words) digest = (digest * 31) + word;
  return digest;
}

}  // namespace

RandomKernels random_kernels(std::uint64_t seed, unsigned count) {
  Writer writer(seed);
  std::vector<std::pair<std::shared_ptr<Function>, std::array<unsigned, 3>>> kernels;
  std::string launches;
  while (kernels.size() < count) {
    writer.callees.clear();
    for (const bool uses_memory : {false, false, true})
      writer.callees.push_back(writer.function(uses_memory, 2));
    const auto body = writer.function(true, 6);
    const auto shape = shapes.at(writer.below(shapes.size()));
    kernels.emplace_back(body, shape);
    launches +=
        fmt::format("  run<{}>(dim3({}, {}, {}));\n", body->name, shape[0], shape[1], shape[2]);
  }
  return {fmt::format("{}\nint main() {{\n{}}}\n", writer.source, launches),
          [=](unsigned wave_size) {
            std::string text;
            for (const auto& [body, shape] : kernels)
              text += fmt::format("{:08x}\n", digest_of(*body, shape, wave_size));
            return text;
          }};
}

}  // namespace shmemlab::test
