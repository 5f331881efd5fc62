// `shmemlab trace dump`.

#include "tools/common/sink.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/json.hpp"
#include "tools/trace/pass.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

/// The bytes that a put or a collective sent, in hexadecimal. They end its list.
std::optional<std::string> payload_of(const Event& event) {
  const std::size_t bytes = event.is_collective() ? event.request.operand : event.bytes();
  if (!event.has(Flags::keeps_payload) || bytes > event.list.size() * word_bytes)
    return std::nullopt;
  const Words words = Words(event.list).last((bytes + word_bytes - 1) / word_bytes);
  return fmt::format("{:02x}", fmt::join(std::as_bytes(words).first(bytes), ""));
}

void dump_text(std::string& text, const Catalog& catalog, const Event& event) {
  const auto since_begun = [&](Moment moment) {
    return duration_text(static_cast<std::uint64_t>(moment.time - event.begun.time));
  };
  constexpr std::int64_t second = 1'000'000'000;
  text += fmt::format("{:>7} {:>3}.{:09}  {}", event.number, event.begun.time / second,
                      event.begun.time % second, printable(describe(catalog, event)));
  if (!event.ended) text += ", never returned";
  if (event.ended && event.ended->time != event.begun.time)
    text += ", took " + since_begun(*event.ended);
  if (event.is_one_sided() && event.delivered && event.delivered->time != event.begun.time)
    text += ", delivered after " + since_begun(*event.delivered);
  if (const auto payload = payload_of(event)) text += ", payload " + *payload;
}

void dump_json(Json& json, const Catalog& catalog, const Event& event) {
  constexpr std::array<std::string_view, 3> roles{"thread", "stream", "kernel"};
  const auto add_moment = [&](std::string_view time, std::string_view order,
                              const std::optional<Moment>& moment) {
    json[time].add(moment ? std::optional(moment->time) : std::nullopt);
    json[order].add(moment ? std::optional(moment->order) : std::nullopt);
  };
  json.object([&] {
    json["event"].add(event.number);
    json["pe"].add(event.actor.pe);
    json["caller"].add(roles.at(static_cast<std::size_t>(event.actor.role)));
    if (event.actor.role == Actor::Role::kernel) json["block"].add(event.actor.block);
    json["thread"].add(event.actor.thread);
    json["kind"].add(name_of(event.kind()));
    json.add_members(catalog.sites[event.site]);
    if (event.team != 0) json["team"].add(catalog.teams[event.team].name);
    if (event.context != 0) json["context"].add(event.context);
    add_moment("begin_ns", "begin_step", event.begun);
    add_moment("end_ns", "end_step", event.ended);
    if (event.delivered) add_moment("delivery_ns", "delivery_step", event.delivered);
    json["arguments"].object([&] { json.add_members(arguments_of(catalog, event)); });
    json["results"].object([&] { json.add_members(results_of(catalog, event)); });
    if (const auto payload = payload_of(event)) json["payload"].add(*payload);
  });
}

}  // namespace

int dump(const Options& options) {
  const OpenTrace trace(options.file, options);
  tools::Sink sink(options.output.value_or("-"), OutputKind::dump);
  Pass pass(trace, "reading");
  Json json(sink.text);
  while (const Event* event = pass.next()) {
    if (options.json) {
      dump_json(json, pass.catalog(), *event);
    } else {
      dump_text(sink.text, pass.catalog(), *event);
    }
    sink.text += '\n';
    sink.drain();
  }
  sink.finish();
  return 0;
}

}  // namespace shmemlab::trace::inspect
