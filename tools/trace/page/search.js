// The search box. The tables, the matrix and the findings lead to the timeline through it, so it
// always says what is marked.

const PAIR = /(?:\bpes?\s*)?(\d+)(?:-(\d+))?\s*(?:→|->)\s*(?:pes?\s*)?(\d+)(?:-(\d+))?/;
const ONE_PE = /(?:^|\s)pe\s*(\d+)(?=\s|$)/;

/** A word with a line number must be the whole of a file's name and line. */
function siteHasWord(site, word) {
  const place = site.place.toLowerCase();
  if (/:\d+$/.test(word))
    return `/${place}`.endsWith(word[0] === ":" ? word : `/${word}`) || place === word;
  return `${site.call.toLowerCase()} ${place} ${run.categories[site.category]}`.includes(word);
}

/** Returns its `event`, or else its `pe`, its `pair` of ranges and its `sites`, as far as it has them. */
function parseQuery(text) {
  if (/^\d[\d,]*$/.test(text)) return { event: +text.replaceAll(",", "") };
  const query = {};
  const rest = text
    .toLowerCase()
    .replace(PAIR, (_, from, lastFrom, to, lastTo) => {
      query.pair = [
        [+from, +(lastFrom ?? from)],
        [+to, +(lastTo ?? to)],
      ];
      return " ";
    })
    .replace(ONE_PE, (_, pe) => ((query.pe = +pe), " "));
  const words = rest.split(/\s+/).filter(Boolean);
  if (words.length)
    query.sites = run.sites.map((site) => words.every((word) => siteHasWord(site, word)));
  return query;
}

class Search {
  constructor(timeline) {
    this.timeline = timeline;
    this.box = byId("search");
    this.flags = null; // One for each call, if the query marks calls.
    this.box.addEventListener("input", () => this.apply(parseQuery(this.box.value.trim())));
    const [next, previous] = [1, -1].map((direction) => () => this.step(direction));
    byId("next").addEventListener("click", next);
    byId("previous").addEventListener("click", previous);
    const clear = () => this.set("");
    const leave = () => timeline.canvas.focus();
    offerKeys(this.box, { Enter: next, "Shift+Enter": previous, Escape: clear, ArrowDown: leave });
    offerKeys(timeline.canvas, { n: next, N: previous, Escape: clear });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.box) return;
      event.preventDefault();
      this.box.focus();
      this.box.select();
    });
  }

  set(text, query = parseQuery(text)) {
    this.box.value = text;
    this.apply(query);
  }

  /** Searches, and goes to the timeline: to `event`, or else to the first match unless it is a PE. */
  show(text, { query = parseQuery(text), event } = {}) {
    this.set(text, query);
    const call = this.timeline.calls.ofEvent(event);
    if (call !== null) this.goTo(call);
    else if (query.pe === undefined) this.step(1);
    this.timeline.reveal();
  }

  showSite(number, event) {
    const { call, place } = run.sites[number];
    const sites = run.sites.map((_, each) => each === number);
    this.show(`${call} ${place.slice(place.lastIndexOf("/") + 1)}`.trim(), {
      query: { sites },
      event,
    });
  }

  showPair(from, to) {
    this.show(`${pesText(from)} → ${pesText(to)}`);
  }

  apply(query) {
    const { timeline } = this;
    const marks = query.pe !== undefined || query.pair || query.sites;
    this.flags = marks ? this.flagsOf(query) : null;
    this.count = this.flags?.reduce((sum, flag) => sum + flag, 0) ?? 0;
    timeline.select(null);
    // A PE is shown among its neighbours, which it may be waiting for.
    timeline.mark(this.count && (query.pair || query.sites) ? this.flags : null);
    timeline.showPe(query.pe ?? null);
    byId("matches").hidden = this.count === 0;
    this.say(!marks ? "" : this.count ? countOf(this.count, "call") : "No match");
    if (query.event !== undefined) this.goToEvent(query.event);
    if (query.pe !== undefined) this.describePe(query.pe);
  }

  flagsOf({ pe, pair, sites }) {
    const { calls } = this.timeline;
    const flags = new Uint8Array(calls.count);
    const isIn = (value, [first, last]) => value >= first && value <= last;
    const isOfPair = (caller, call) => {
      if (!(calls.flags[call] & HAS_PEER)) return false;
      const gets = run.categories[run.sites[calls.site[call]].category] === "get";
      return isIn(caller, pair[gets ? 1 : 0]) && isIn(calls.peer[call], pair[gets ? 0 : 1]);
    };
    for (const lane of run.lanes) {
      if (pe !== undefined && lane.pe !== pe) continue;
      for (let call = lane.start; call < lane.stop; ++call)
        flags[call] = (!sites || sites[calls.site[call]]) && (!pair || isOfPair(lane.pe, call));
    }
    return flags;
  }

  say(text) {
    byId("found").textContent = text;
  }

  goToEvent(number) {
    const call = this.timeline.calls.ofEvent(number);
    const hint = number < run.pes ? ` For the PE, type “PE ${number}”.` : "";
    this.say(`${call === null ? "The timeline has no event" : "Event"} ${number}.${hint}`);
    if (call !== null) this.timeline.goTo(call);
  }

  describePe(pe) {
    if (pe >= run.pes) return this.say(`No match: the last PE is ${run.pes - 1}.`);
    const [, calls = 0, sent = 0, received = 0, waited = [0, 0]] =
      run.tables.pes.rows.find((row) => row[0] === pe) ?? [];
    const { clock } = this.timeline.view;
    const facts = [
      countOf(calls, "call"),
      `sent ${sizeText(sent)}`,
      `received ${sizeText(received)}`,
      `waited ${spanText(waited[clock], clock)}`,
    ];
    byId("selection").replaceChildren(element("b", `PE ${pe}`), element("div", facts.join(" · ")));
  }

  /** Goes to the next match, or with -1 to the previous one, and wraps around. */
  step(direction) {
    if (!this.count) return;
    const { calls, selected } = this.timeline;
    const rank = (call) => direction * calls.number[call];
    const here = selected === null ? -Infinity : rank(selected);
    let [first, next] = [null, null];
    for (let call = 0; call < calls.count; ++call) {
      if (!this.flags[call]) continue;
      if (first === null || rank(call) < rank(first)) first = call;
      if (rank(call) > here && (next === null || rank(call) < rank(next))) next = call;
    }
    this.goTo(next ?? first);
  }

  goTo(match) {
    const { number } = this.timeline.calls;
    const ordinal = this.flags.reduce(
      (sum, flag, call) => sum + (flag && number[call] <= number[match]),
      0,
    );
    this.say(`${countText(ordinal)} of ${countOf(this.count, "call")}`);
    this.timeline.goTo(match);
  }
}
