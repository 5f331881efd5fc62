#include "src/trace/words.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>

#include "src/trace/validity.hpp"

namespace shmemlab::trace {
namespace {

// clang-format off
constexpr std::array<std::string_view, kind_count> kind_names{
  "init", "finalize", "global_exit", "kernel",
  "malloc", "realloc", "free", "split_strided", "split_2d", "destroy_team",
  "create_context", "destroy_context",
  "put", "get", "atomic", "ptr", "fence", "quiet", "wait", "test", "set_lock", "test_lock",
  "clear_lock", "sync", "barrier", "broadcast", "collect", "fcollect", "alltoall", "alltoallv",
  "reduce", "reduce_scatter", "inscan", "exscan", "tile", "wait_collective", "test_collective",
};
constexpr std::array scalar_names{
  "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float", "double",
  "long_double", "complex_float", "complex_double", "half", "bfloat16",
};
// clang-format on
constexpr std::array atomic_names{"fetch", "set", "compare_swap", "add", "and", "or", "xor"};
constexpr std::array reduction_names{"sum", "prod", "min", "max", "and", "or", "xor"};
constexpr std::array comparison_names{"eq", "ne", "gt", "ge", "lt", "le"};
constexpr std::array quantifier_names{"all", "any", "some", "value", "fetch"};

class Fields {
 public:
  Fields(const Catalog& catalog, const Event& event)
      : catalog_(catalog), event_(event), request_(event.request) {
    constexpr std::size_t usual_fields = 8;
    all.reserve(usual_fields);
  }

  void add_arguments();
  void add_results();

  std::vector<Field> all;

 private:
  void text(std::string_view name, std::string_view value) {
    all.push_back({name, std::string(value)});
  }
  void number(std::string_view name, auto value) {
    all.push_back({name, fmt::to_string(value), true});
  }
  void place(std::string_view name, Place at) { text(name, name_of(catalog_, at)); }
  void team() {
    const TeamEntry& entry = catalog_.teams[event_.team];
    const auto [start, stride, size] = entry.members;
    // A team's number depends on the order of the splits, and its members do not.
    if (event_.team == 0) return;
    text("team", entry.parent == 0 ? entry.name : fmt::format("{}:{}:{}", start, stride, size));
  }
  void context() {
    if (event_.context != 0) team();
  }
  void data(std::string_view name, std::uint64_t digest, std::size_t bytes) {
    if (bytes > word_bytes) text(name, fmt::format("#{:016x}", digest));
    if (bytes - 1 < word_bytes) text(name, fmt::format("{:#x}", digest));
  }
  void list(std::string_view name, Words words) {
    constexpr std::size_t most = 16;
    std::string shown = fmt::format("{}", fmt::join(words.first(at_most(words.size(), most)), ","));
    if (words.size() > most)
      shown += fmt::format(",...#{:016x}", checksum(words.data(), words.size_bytes()));
    text(name, shown);
  }
  void value(std::string_view name, std::uint64_t bits, Scalar type);
  void add_transfer();
  void add_atomic();
  void add_condition();
  void add_collective();
  void add_condition_results();

  const Catalog& catalog_;
  const Event& event_;
  const Request& request_;
};

void Fields::value(std::string_view name, std::uint64_t bits, Scalar type) {
  visit_scalar(type, [&]<class T>(T typed) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof bits) {
      std::memcpy(&typed, &bits, sizeof typed);
      all.push_back({name, fmt::to_string(+typed), std::isfinite(static_cast<double>(typed))});
    } else {
      text(name, fmt::format("{:#x}", bits));
    }
  });
}

void Fields::add_transfer() {
  number("peer", request_.peer);
  context();
  if (event_.bytes() != 0) {
    place("dest", event_.dest);
    place("source", event_.source);
  }
  number("bytes", event_.bytes());
  if (request_.blocks > 1) {
    number("blocks", request_.blocks);
    number("dest_stride", request_.dest_stride);
    number("source_stride", request_.source_stride);
  }
  if (event_.kind() == Kind::put) data("data", request_.digest, event_.bytes());
  if (!request_.has(Flags::signals)) return;
  place("signal", event_.signal);
  text("op", atomic_names.at(request_.op));
  number("value", request_.operand);
}

void Fields::add_atomic() {
  const auto op = static_cast<AtomicOp>(request_.op);
  number("peer", request_.peer);
  context();
  place("dest", event_.dest);
  text("op", atomic_names.at(request_.op));
  if (op == AtomicOp::compare_swap) value("expected", request_.expected, request_.type);
  if (op != AtomicOp::fetch) value("value", request_.operand, request_.type);
}

void Fields::add_condition() {
  place("dest", event_.dest);
  if (request_.blocks != 1) {
    number("count", request_.blocks);
    text("of", quantifier_names.at(static_cast<std::size_t>(request_.quantifier)));
  }
  if (request_.quantifier == Quantifier::fetch) return;
  text("op", comparison_names.at(request_.op));
  Words rest = event_.list;
  if (request_.has(Flags::abridged)) return;
  if (request_.has(Flags::value_each)) {
    list("values", rest.first(request_.blocks));
    rest = rest.subspan(request_.blocks);
  } else {
    value("value", request_.operand, request_.type);
  }
  if (request_.has(Flags::excludes)) list("excluded", rest);
}

void Fields::add_collective() {
  team();
  if (request_.peer != no_pe) number("root", request_.peer);
  const Kind kind = event_.kind();
  if (kind == Kind::sync || kind == Kind::barrier) return;
  if (kind != Kind::tile) {
    place("dest", event_.dest);
    place("source", event_.source);
    text("type", scalar_names.at(static_cast<std::size_t>(request_.type)));
  }
  if (kind == Kind::reduce || kind == Kind::reduce_scatter)
    text("op", reduction_names.at(request_.op));
  if (kind == Kind::alltoallv) return list("counts_and_offsets", event_.list);
  number("bytes", event_.bytes());
  data("data", request_.digest, request_.operand);
}

void Fields::add_arguments() {
  if (event_.is_collective()) return add_collective();
  switch (event_.kind()) {
    case Kind::put:
    case Kind::get: return add_transfer();
    case Kind::atomic: return add_atomic();
    case Kind::wait:
    case Kind::test: return add_condition();
    case Kind::global_exit: return number("status", static_cast<int>(request_.operand));
    case Kind::kernel: number("blocks", request_.blocks); return number("threads", request_.bytes);
    case Kind::reallocate: place("source", event_.source); [[fallthrough]];
    case Kind::allocate: return number("bytes", request_.bytes);
    case Kind::deallocate: return place("source", event_.source);
    case Kind::split_strided: {
      team();
      const auto [start, stride, size] = triplet_at(event_.list, 0);
      return text("members", fmt::format("{}:{}:{}", start, stride, size));
    }
    case Kind::split_2d: team(); return number("xrange", static_cast<int>(request_.operand));
    case Kind::destroy_team:
    case Kind::create_context:
    case Kind::destroy_context: return team();
    case Kind::pointer: number("peer", request_.peer); return place("dest", event_.dest);
    case Kind::fence:
    case Kind::quiet:
      if (!event_.list.empty()) list("pes", event_.list);
      return context();
    case Kind::set_lock:
    case Kind::test_lock:
    case Kind::clear_lock: return place("dest", event_.dest);
    case Kind::wait_collective:
    case Kind::test_collective: return number("request", request_.operand);
    default: return;
  }
}

void Fields::add_condition_results() {
  const Quantifier quantifier = request_.quantifier;
  if (quantifier == Quantifier::any || quantifier == Quantifier::some ||
      (quantifier == Quantifier::all && event_.kind() == Kind::test))
    number("result", static_cast<std::int64_t>(event_.outcome.result));
  if (event_.has_read()) value("seen", event_.outcome.digest, request_.type);
  if (!event_.results.empty()) list("indices_and_values", event_.results);
}

void Fields::add_results() {
  const Outcome& outcome = event_.outcome;
  if (!event_.ended) return;
  if (event_.is_condition()) return add_condition_results();
  if (event_.is_collective() && event_.has_read()) data("received", outcome.digest, outcome.result);
  switch (event_.kind()) {
    case Kind::atomic:
      if (request_.has(Flags::fetches) && event_.has_read())
        value("result", outcome.digest, request_.type);
      return;
    case Kind::get:
      if (event_.has_read()) data("received", outcome.digest, event_.bytes());
      return;
    case Kind::allocate:
    case Kind::reallocate:
      return text("result", outcome.result != 0 ? name_of(catalog_, event_.dest) : "null");
    case Kind::pointer:
    case Kind::create_context: return text("result", outcome.result != 0 ? "valid" : "null");
    case Kind::split_strided:
    case Kind::split_2d:
    case Kind::test_lock:
    case Kind::test_collective: return number("result", static_cast<std::int64_t>(outcome.result));
    default: return;
  }
}

}  // namespace

std::string_view name_of(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::string name_of(const Actor& actor) {
  if (actor.role == Actor::Role::kernel)
    return fmt::format("PE {}, block {}, thread {}", actor.pe, actor.block, actor.thread);
  if (actor.role == Actor::Role::stream) {
    return actor.thread == 0 ? fmt::format("a stream of PE {}", actor.pe)
                             : fmt::format("stream {} of PE {}", actor.thread, actor.pe);
  }
  return actor.thread == 0 ? fmt::format("PE {}", actor.pe)
                           : fmt::format("thread {} of PE {}", actor.thread, actor.pe);
}

std::string name_of(const Catalog& catalog, Place place) {
  if (!place) return "private";
  const std::string& name = catalog.objects[place.object].name;
  return place.offset == 0 ? name : fmt::format("{}+{}", name, place.offset);
}

std::string name_of(const Site& site) {
  return site.place.empty() ? site.call : fmt::format("{} at {}", site.call, site.place);
}

std::vector<Field> arguments_of(const Catalog& catalog, const Event& event) {
  Fields fields(catalog, event);
  fields.add_arguments();
  return std::move(fields.all);
}

std::vector<Field> results_of(const Catalog& catalog, const Event& event) {
  Fields fields(catalog, event);
  fields.add_results();
  return std::move(fields.all);
}

bool is_payload(const Field& field) { return field.name == "data" || field.name == "received"; }

std::string describe(const Catalog& catalog, const Event& event) {
  Fields fields(catalog, event);
  fields.add_arguments();
  fields.add_results();
  std::string details;
  for (const Field& field : fields.all)
    details.append(details.empty() ? " (" : " ").append(field.name).append("=").append(field.text);
  return fmt::format("{}: {}{}{}{}", name_of(event.actor),
                     event.kind() == Kind::kernel ? "kernel " : "",
                     name_of(catalog.sites[event.site]), details, details.empty() ? "" : ")");
}

}  // namespace shmemlab::trace
