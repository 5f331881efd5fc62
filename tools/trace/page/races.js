// Leads from a race among the findings to its two accesses on the timeline.

/** The finding has the whole paths. */
const withoutFolders = (text) => text.replace(/ at .*\/(?=[^/]*$)/, " at ");

/** One of `run.accesses`, as races.cpp has located it. */
class Pin {
  constructor(access, number, calls) {
    Object.assign(this, { access, number, calls });
    this.nearest = calls.ofEvent(access.event);
    this.call = access.relation === "same" ? this.nearest : null;
  }

  reading(clock) {
    if (this.call !== null) return this.calls.begin[clock][this.call];
    return this.access.moment[clock] + (clock === ORDER ? 0.5 : 0);
  }

  /** Its first row, and the one after its last. A load or a store may be in any of its PE's. */
  rows(rows) {
    const { pe, owner } = this.access;
    const isOwn = (lane) => lane.pe === pe && lane.owner === owner;
    const lane = this.call !== null ? this.calls.laneOf(this.call) : run.lanes.find(isOwn);
    return lane ? [lane.row, lane.row + 1] : rows.ofPe(pe);
  }

  /** Says which of a loop's rounds it is in. */
  get whereabouts() {
    const { relation, event, site, ordinal } = this.access;
    if (relation === "none")
      return run.filtered
        ? "The filter has left out the calls around it."
        : "It comes before the PE's first call.";
    const which = `${countText(ordinal[0])} of ${countText(ordinal[1])}`;
    const name = withoutFolders(siteText(run.sites[site]));
    const calls = run.filtered ? "selected call" : "call";
    if (relation === "same") return `This is event ${event}, its ${calls} ${which} from that line.`;
    if (relation === "inside") return `It is during event ${event}, launch ${which} of ${name}.`;
    return `It comes after event ${event}, ${calls} ${which} to ${name}.`;
  }
}

class Races {
  constructor(timeline) {
    this.timeline = timeline;
    this.all = []; // Each has the element of its `finding`, and its `pins`.
    for (const access of run.accesses) {
      const finding = byId(`finding-${access.finding}`);
      if (this.all.at(-1)?.finding !== finding) this.all.push({ finding, pins: [] });
      const { pins } = this.all.at(-1);
      pins.push(new Pin(access, pins.length + 1, timeline.calls));
    }
    this.all.forEach(({ finding }, index) => {
      const link = styled("locate", element("a", "Show on the timeline"));
      link.href = `#race=${index + 1}`;
      finding.querySelector("summary").append(" ", link);
    });
    if (this.all.length) this.describe(0);
  }

  /** Pins the race, and tells of it above the timeline. */
  describe(index) {
    const { timeline } = this;
    const { pins } = this.all[index];
    timeline.pins = pins.filter((pin) => pin.rows(timeline.view.rows));
    const lines = pins.map((pin) => {
      const line = element(
        "p",
        styled("badge", element("span", pin.number)),
        element(
          "span",
          element("code", withoutFolders(pin.access.text)),
          element("br"),
          pin.whereabouts,
        ),
      );
      if (timeline.pins.includes(pin)) line.append(button("Go to it", () => this.zoomTo([pin])));
      return line;
    });
    const heading = element(
      "p",
      element("b", `Race ${index + 1} of ${this.all.length}, where it was first seen`),
      button("Show both", () => this.zoomTo(timeline.pins)),
    );
    if (this.all.length > 1)
      heading.append(button("Next race", () => this.show((index + 1) % this.all.length)));
    byId("race").replaceChildren(heading, ...lines);
  }

  show(index) {
    if (!this.all[index]) return;
    this.describe(index);
    this.zoomTo(this.timeline.pins);
  }

  zoomTo(pins) {
    const { timeline } = this;
    timeline.select(pins.find((pin) => pin.call !== null)?.call ?? null);
    if (pins.length) {
      const readings = pins.map((pin) => pin.reading(timeline.view.clock));
      const [from, to] = [Math.min(...readings), Math.max(...readings)];
      const spans = pins.map(({ nearest }) =>
        nearest === null ? 0 : timeline.spanAround(nearest),
      );
      timeline.showStretch(from, to, Math.max(1.5 * (to - from), ...spans));
      const rows = pins.flatMap((pin) => pin.rows(timeline.view.rows));
      timeline.showRows(Math.min(...rows), Math.max(...rows));
    }
    timeline.reveal();
  }
}
