#include "sim/timing/machine_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/timing/json_document.hpp"
#include "src/settings/settings.hpp"
#include "src/support/function_ref.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::timing {
namespace {

constexpr double longest_ns = 1e10;
constexpr double slowest_gb_per_s = 1e-6;
constexpr double fastest_gb_per_s = 1e6;
constexpr double largest_bytes = 1e15;
constexpr int largest_count = settings::pes.max;
constexpr std::size_t max_points = 64;
constexpr std::size_t max_links = 256;
constexpr std::size_t max_text_bytes = 2000;

// The keys of the format, for both a Reader and a Writer.

template <class Fields, class Costs>
void route_fields(Fields& fields, const char* key, Costs& route) {
  const auto operation = [&](const char* name, auto& cost) {
    fields.section(name, [&] {
      fields.field("call_ns", cost.call);
      const bool is_transfer = &cost == &route.put || &cost == &route.get;
      if (is_transfer) fields.field("copy_gb_per_s", cost.copy);
      if (&cost != &route.get) fields.field("delivery_ns", cost.delivery);
      fields.field("completion_ns", cost.completion);
      if (is_transfer) fields.field("block_ns", cost.block);
      if (is_transfer) fields.field("crossing_gb_per_s", cost.crossing);
    });
  };
  fields.section(key, [&] {
    operation("put", route.put);
    operation("get", route.get);
    operation("atomic", route.atomic);
    fields.field("sync_ns", route.sync);
    fields.field("collective_ns", route.collective);
    operation("flag", route.flag);
    fields.field("flagged_word_ns", route.flagged_word);
    fields.field("long_collective_ns", route.long_collective);
  });
}

template <class Fields, class Costs>
void caller_fields(Fields& fields, Costs& caller) {
  fields.field("call_ns", caller.call);
  fields.field("clock_ns", caller.clock);
  fields.field("fence_ns", caller.fence);
  fields.field("quiet_ns", caller.quiet);
  fields.field("local_gb_per_s", caller.local);
  route_fields(fields, "near", caller.near);
}

template <class Fields, class AnyCluster>
void cluster_fields(Fields& fields, AnyCluster& cluster) {
  fields.field("name", cluster.name);
  fields.field("notes", cluster.notes);
  fields.field("pes_per_node", cluster.pes_per_node);
  fields.section("node", [&] {
    fields.field("latency_ns", cluster.node.latency);
    fields.field("link_gb_per_s", cluster.node.link);
    fields.field("links", cluster.node.links);
    fields.field("pe_gb_per_s", cluster.node.pe);
    fields.field("total_gb_per_s", cluster.node.total);
    fields.field("atomic_ns", cluster.node.atomic);
    fields.field("cache_read_gb_per_s", cluster.node.cache_read);
    fields.field("cache_write_gb_per_s", cluster.node.cache_write);
    fields.field("cache_line_ns", cluster.node.cache_line);
    fields.field("kernels_gb_per_s", cluster.node.kernels);
    fields.field("access_ns", cluster.node.access);
  });
  fields.section("network", [&] {
    fields.field("latency_ns", cluster.network.latency);
    fields.field("card_gb_per_s", cluster.network.card);
    fields.field("cards_per_node", cluster.network.cards_per_node);
    fields.field("message_ns", cluster.network.message);
    fields.field("total_gb_per_s", cluster.network.total);
    fields.field("windows", cluster.network.has_windows);
    fields.field("serve_ns", cluster.network.serve);
    fields.field("barrier_round_ns", cluster.network.barrier_round);
    fields.field("busy_barrier_ns", cluster.network.busy_barrier);
  });
  fields.section("proxy", [&] {
    fields.field("post_ns", cluster.proxy.post);
    fields.field("latency_ns", cluster.proxy.latency);
    fields.field("command_ns", cluster.proxy.command);
    fields.field("gb_per_s", cluster.proxy.rate);
    fields.field("answer_ns", cluster.proxy.answer);
    fields.field("payload_ns", cluster.proxy.payload);
    fields.field("idle_atomic_ns", cluster.proxy.idle_atomic);
  });
  fields.section("gpu", [&] {
    fields.field("model", cluster.gpu.model);
    fields.field("memory_gb_per_s", cluster.gpu.memory);
    fields.field("host_gb_per_s", cluster.gpu.host_link);
    fields.field("launch_ns", cluster.gpu.launch);
    fields.field("start_ns", cluster.gpu.start);
    fields.field("kernel_ns", cluster.gpu.kernel);
    fields.field("thread_ns", cluster.gpu.thread);
    fields.field("copy_ns", cluster.gpu.copy);
    fields.field("holds_heap", cluster.gpu.holds_heap);
    fields.field("compute_units", cluster.gpu.compute_units);
    fields.field("queued_copy_ns", cluster.gpu.queued_copy);
  });
  fields.section("host", [&] {
    caller_fields(fields, cluster.host);
    fields.field("read_ns", cluster.host_read);
    route_fields(fields, "far", cluster.far);
  });
  fields.section("kernel", [&] {
    fields.field("joint_ns", cluster.joint);
    fields.field("copy_threads", cluster.copy_threads);
    fields.field("guard_ns", cluster.guard);
    fields.field("collective_thread_ns", cluster.collective_thread);
    fields.field("other_folds_gb_per_s", cluster.other_folds);
    fields.field("unit_gb_per_s", cluster.unit_copy);
    fields.field("unit_access_ns", cluster.unit_access);
    caller_fields(fields, cluster.kernel);
    route_fields(fields, "far", cluster.kernel_far);
  });
  fields.field("unpredicted", cluster.unpredicted);
}

/// A value of the file, with its place.
struct Entry {
  const Json& value;
  std::string path;

  Entry operator[](std::size_t index) const {
    return {value[index], JsonDocument::path_of(path, index)};
  }
};

/// As the file has it, but safe for a terminal and not too long for a message.
std::string shown(const Json& value) {
  constexpr std::size_t longest = 40;
  const std::string text = value.dump(-1, ' ', true);
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

class Reader {
 public:
  explicit Reader(const JsonDocument& document) : document_(document) {}

  Cluster read_cluster() {
    Cluster cluster;
    read_object({document_.root(), ""}, [&] {
      check_version();
      cluster = base();
      cluster.name.clear();
      cluster.notes.clear();
      cluster_fields(*this, cluster);
    });
    return cluster;
  }

  template <class T>
  void field(const char* key, T& value) {
    if (const std::optional<Entry> entry = take(key)) read(*entry, value);
  }

  void section(const char* key, FunctionRef<void()> fields) {
    if (const std::optional<Entry> entry = take(key)) read_object(*entry, fields);
  }

 private:
  struct Object {
    const Entry& entry;
    std::vector<std::string_view> known;
  };

  [[noreturn]] void expect(const Entry& entry, std::string_view expected) const {
    document_.reject(entry.path, fmt::format("{} is {}, but must be {}",
                                             entry.path.empty() ? "the machine" : entry.path,
                                             shown(entry.value), expected));
  }

  std::optional<Entry> take(std::string_view key) {
    object_->known.push_back(key);
    std::optional<Entry> found;
    for (const auto& item : object_->entry.value.items()) {
      if (!same_word(item.key(), key)) continue;
      const std::string path = JsonDocument::path_of(object_->entry.path, item.key());
      if (found) document_.reject(path, fmt::format("the key \"{}\" is given twice", key));
      found.emplace(Entry{item.value(), path});
    }
    return found;
  }

  Entry require(std::string_view key, std::string_view example) {
    std::optional<Entry> entry = take(key);
    if (entry) return *entry;
    const std::string& path = object_->entry.path;
    document_.reject(path, fmt::format("{} needs the key \"{}\", as in \"{}\": {}",
                                       path.empty() ? "a machine" : path, key, key, example));
  }

  void read_object(const Entry& entry, FunctionRef<void()> fields) {
    if (!entry.value.is_object()) expect(entry, "an object, in braces");
    Object object{entry};
    Object* const outer = std::exchange(object_, &object);
    fields();
    object_ = outer;
    for (const auto& item : entry.value.items()) {
      const auto is_it = [&](std::string_view key) { return same_word(item.key(), key); };
      if (std::ranges::any_of(object.known, is_it)) continue;
      document_.reject(JsonDocument::path_of(entry.path, item.key()),
                       fmt::format("{} has no key {}; its keys are {}",
                                   entry.path.empty() ? "a machine" : entry.path, shown(item.key()),
                                   comma_separated(object.known)));
    }
  }

  void check_version() {
    const Entry entry = require("version", std::to_string(machine_file_version));
    if (whole(entry, 1, largest_count) <= machine_file_version) return;
    document_.reject(entry.path,
                     fmt::format("the file has version {} of the format, and shmemlab {} reads up "
                                 "to version {}; use a later shmemlab",
                                 shown(entry.value), SHMEMLAB_VERSION, machine_file_version));
  }

  const Cluster& base() {
    const std::optional<Entry> entry = take("base");
    if (!entry) return presets().front();
    const Cluster* preset =
        entry->value.is_string() ? find_preset(entry->value.get<std::string>()) : nullptr;
    if (preset == nullptr) expect(*entry, "one of " + preset_names());
    return *preset;
  }

  [[nodiscard]] double number(const Entry& entry, double least, double most,
                              std::string_view kind) const {
    const double value = entry.value.is_number() ? entry.value.get<double>() : NAN;
    if (value >= least && value <= most) return value;
    expect(entry, fmt::format("{} from {} to {}", kind, least, most));
  }

  [[nodiscard]] int whole(const Entry& entry, int least, int most) const {
    const double value = number(entry, least, most, "a whole number");
    if (value != std::floor(value)) expect(entry, "a whole number");
    return static_cast<int>(value);
  }

  [[nodiscard]] double speed(const Entry& entry) const {
    return number(entry, slowest_gb_per_s, fastest_gb_per_s, "a number of GB/s");
  }

  void read(const Entry& entry, int& count) const { count = whole(entry, 1, largest_count); }

  void read(const Entry& entry, FineTime& time) const {
    time = FineTime(number(entry, 0, longest_ns, "a number of nanoseconds"));
  }

  void read(const Entry& entry, bool& holds) const {
    if (!entry.value.is_boolean()) expect(entry, "true or false");
    holds = entry.value.get<bool>();
  }

  template <class T>
  void read(const Entry& entry, std::optional<T>& value) const {
    if (entry.value.is_null()) return value.reset();
    read(entry, value.emplace());
  }

  void read(const Entry& entry, std::vector<Unpredicted>& parts) const {
    parts.clear();
    if (!entry.value.is_array() || entry.value.size() > unpredicted_names.size())
      expect(entry, "a list with any of " + comma_separated(unpredicted_names));
    for (std::size_t i = 0; i < entry.value.size(); ++i) {
      const Entry part = entry[i];
      const auto* found = std::ranges::find_if(unpredicted_names, [&](std::string_view name) {
        return part.value.is_string() && same_word(part.value.get<std::string>(), name);
      });
      if (found == unpredicted_names.end())
        expect(part, "one of " + comma_separated(unpredicted_names));
      parts.push_back(static_cast<Unpredicted>(found - unpredicted_names.begin()));
    }
  }

  void read(const Entry& entry, std::string& text) const {
    if (entry.value.is_string()) text = entry.value.get<std::string>();
    if (!entry.value.is_string() || text.size() > max_text_bytes)
      expect(entry, fmt::format("text of at most {} bytes", max_text_bytes));
  }

  void read(const Entry& entry, const gpu::Model*& model) const {
    model = entry.value.is_string() ? gpu::find_model(entry.value.get<std::string>()) : nullptr;
    if (model == nullptr) expect(entry, "one of " + gpu::model_names());
  }

  void read(const Entry& entry, Rate& rate) const {
    rate = {};
    if (entry.value.is_null()) return;
    if (!entry.value.is_array()) return rate.points.push_back({1, speed(entry)});
    if (entry.value.empty() || entry.value.size() > max_points)
      expect(entry, fmt::format("a list of 1 to {} pairs [bytes, GB/s]", max_points));
    for (std::size_t i = 0; i < entry.value.size(); ++i) {
      const Entry pair = entry[i];
      if (!pair.value.is_array() || pair.value.size() != 2) expect(pair, "a pair [bytes, GB/s]");
      const double bytes = number(pair[0], 1, largest_bytes, "a number of bytes");
      if (i != 0 && bytes <= rate.points.back().bytes)
        expect(pair[0], "larger than the size before it");
      rate.points.push_back({bytes, speed(pair[1])});
    }
  }

  void read(const Entry& entry, std::vector<Cluster::Link>& links) {
    links.clear();
    if (!entry.value.is_array() || entry.value.size() > max_links)
      expect(entry, fmt::format("a list of at most {} links", max_links));
    for (std::size_t i = 0; i < entry.value.size(); ++i) {
      Cluster::Link& link = links.emplace_back();
      read_object(entry[i], [&] {
        const Entry ends = require("between", "[0, 1]");
        if (!ends.value.is_array() || ends.value.size() != 2 || ends.value[0] == ends.value[1])
          expect(ends, "two different places in a node, such as [0, 1]");
        link.from = whole(ends[0], 0, largest_count);
        link.to = whole(ends[1], 0, largest_count);
        read(require("gb_per_s", "100"), link.rate);
      });
    }
  }

  const JsonDocument& document_;
  Object* object_ = nullptr;
};

class Writer {
 public:
  explicit Writer(Layout layout) : one_line_(layout == Layout::one_line) {}

  std::string write_cluster(const Cluster& cluster) {
    write_object([&] {
      field("version", machine_file_version);
      cluster_fields(*this, cluster);
    });
    return text_ + (one_line_ ? "" : "\n");
  }

  template <class T>
  void field(const char* key, const T& value) {
    begin_item(key);
    text_ += spell(value);
  }

  void section(const char* key, FunctionRef<void()> fields) {
    begin_item(key);
    write_object(fields);
  }

 private:
  void break_line() { text_ += one_line_ ? "" : "\n" + std::string(2 * depth_, ' '); }

  void begin_item(const char* key) {
    if (text_.back() != '{') text_ += ',';
    break_line();
    text_ += fmt::format("\"{}\": ", key);
  }

  void write_object(FunctionRef<void()> fields) {
    text_ += '{';
    ++depth_;
    fields();
    --depth_;
    break_line();
    text_ += '}';
  }

  template <class T, class Spell>
  static std::string list(const std::vector<T>& items, const Spell& spell_item) {
    return "[" + comma_separated(items, spell_item) + "]";
  }

  static std::string spell(int count) { return std::to_string(count); }
  static std::string spell(FineTime time) { return fmt::format("{}", time.count()); }
  static std::string spell(bool holds) { return holds ? "true" : "false"; }
  template <class T>
  static std::string spell(const std::optional<T>& value) {
    return value ? spell(*value) : "null";
  }
  static std::string spell(const std::vector<Unpredicted>& parts) {
    return list(parts, [](Unpredicted part) {
      return fmt::format("\"{}\"", unpredicted_names.at(static_cast<std::size_t>(part)));
    });
  }
  static std::string spell(const gpu::Model* model) { return spell(std::string(model->name)); }
  static std::string spell(const std::string& text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  static std::string spell(const Rate& rate) {
    if (rate.unlimited()) return "null";
    if (rate == Rate(rate.points[0].gb_per_s)) return fmt::format("{}", rate.points[0].gb_per_s);
    return list(rate.points, [](Rate::Point point) {
      return fmt::format("[{}, {}]", point.bytes, point.gb_per_s);
    });
  }

  static std::string spell(const std::vector<Cluster::Link>& links) {
    return list(links, [](const Cluster::Link& link) {
      return fmt::format(R"({{"between": [{}, {}], "gb_per_s": {}}})", link.from, link.to,
                         spell(link.rate));
    });
  }

  bool one_line_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

Cluster parse_machine(std::string_view text, std::string_view source) {
  if (text.size() > max_machine_file_bytes) {
    throw UsageError(fmt::format("{} is too large: a machine file has at most {}", source,
                                 format_size(max_machine_file_bytes)));
  }
  return Reader(JsonDocument(text, source)).read_cluster();
}

std::string to_json(const Cluster& cluster, Layout layout) {
  return Writer(layout).write_cluster(cluster);
}

}  // namespace shmemlab::sim::timing
