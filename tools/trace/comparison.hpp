// Finds the first difference between two traces.
#pragma once

#include <array>

#include "src/trace/words.hpp"
#include "tools/trace/pass.hpp"

namespace shmemlab::trace::inspect {

template <class Value>
using Both = std::array<Value, 2>;

/// The differences that do not count.
struct Ignored {
  bool payloads = false;
  bool results = false;
  bool source = false;
  bool order = false;
  bool timing = false;
};

struct Difference {
  /// The first three are in what a caller did or got.
  enum class Of : std::uint8_t { call, arguments, result, source, order, timing };

  Of what = Of::call;
  Actor actor;
  Both<std::uint64_t> events{};  ///< Zero if that trace's caller made no such call.
};

class TraceComparison {
 public:
  /// The traces have equally many PEs.
  TraceComparison(const OpenTrace& a, const OpenTrace& b, Ignored ignored);

  /// The first difference in what one caller did or got, whatever the order among callers.
  std::optional<Difference> of_behaviour;
  /// Only if there is no such difference: the first in source lines, or else in order, or else in
  /// timing.
  std::optional<Difference> of_circumstance;

  /// Whether a caller's behaviour includes the call.
  [[nodiscard]] bool counts(const Event& event) const;
  // The fields that count.
  [[nodiscard]] std::vector<Field> arguments(const Catalog& catalog, const Event& event) const;
  [[nodiscard]] std::vector<Field> results(const Catalog& catalog, const Event& event) const;

 private:
  class Matching;

  /// Walks both traces in step. Returns whether they hold the same records, but for their moments.
  bool compare_in_step();
  void compare_callers();

  Both<const OpenTrace*> traces_;
  Ignored ignored_;
  /// Whether both traces record kernels' launches, which the hip backend does not.
  bool has_kernels_;
};

}  // namespace shmemlab::trace::inspect
