// The timeline's view, and the ways to change it. gestures.js ties them to the user's input.

const AXIS_HEIGHT = 20;
const OVERVIEW_HEIGHT = 26;
const TALLEST_ROW = 28;
const LEGIBLE_ROW = 11;
const roomForRows = () => clamp(0.6 * innerHeight, 300, 900);

class Timeline {
  constructor(calls) {
    this.calls = calls;
    this.canvas = byId("lanes");
    this.view = {
      clock: run.clock,
      from: 0,
      to: 1,
      rows: new Rows(0),
      top: 0,
      rowHeight: 1,
      marked: null,
    };
    this.selected = null;
    this.pe = null; // The one that the user has gone to.
    this.pins = []; // The accesses of the race that is shown.
    this.overview = null; // A picture of the whole run.
    this.frameIsDue = false;
  }

  get box() {
    const { needNames, count } = this.view.rows;
    const left =
      needNames && this.canvas.clientWidth > 600 ? 124 : Math.max(64, 26 + 8 * `${run.pes}`.length);
    const height = clamp(TALLEST_ROW * count, TALLEST_ROW, roomForRows());
    return {
      left,
      top: AXIS_HEIGHT,
      width: Math.max(1, this.canvas.clientWidth - left),
      height: Math.round(height),
    };
  }

  /** Of what can be shown, as is the next. */
  get start() {
    return this.calls.origin[this.view.clock];
  }

  /** With a margin, so that a call at the very end shows. */
  get length() {
    return 1.005 * (this.calls.horizon[this.view.clock] + this.view.clock - this.start) || 1;
  }

  /** Changes the view as far as it may, and draws it soon. */
  change(changes) {
    const view = Object.assign(this.view, changes);
    const span = clamp(view.to - view.from, Math.min(4, this.length), this.length);
    view.from = clamp(view.from, this.start, this.start + this.length - span);
    view.to = view.from + span;
    const { height } = this.box;
    view.rowHeight = clamp(
      view.rowHeight,
      Math.min(height / view.rows.count, TALLEST_ROW),
      TALLEST_ROW,
    );
    view.top = clamp(view.top, 0, view.rows.count - height / view.rowHeight);
    hideTip();
    if (this.frameIsDue) return;
    this.frameIsDue = true;
    requestAnimationFrame(() => this.draw());
  }

  fit() {
    this.change({ from: this.start, to: this.start + this.length, top: 0, rowHeight: 0 });
  }

  /** `share` says what part of the view stays where it is. */
  zoom(factor, share = 0.5) {
    const { from, to } = this.view;
    const span = Math.max((to - from) / factor, 4);
    const start = from + share * (to - from - span);
    this.change({ from: start, to: start + span });
  }

  zoomRows(factor, share = 0) {
    const { top, rowHeight } = this.view;
    const taller = Math.min(rowHeight * factor, TALLEST_ROW);
    this.change({
      rowHeight: taller,
      top: top + share * this.box.height * (1 / rowHeight - 1 / taller),
    });
  }

  move(right, down) {
    const { from, to, top, rowHeight } = this.view;
    const shift = (right * (to - from)) / this.box.width;
    this.change({ from: from + shift, to: to + shift, top: top + down / rowHeight });
  }

  draw() {
    this.frameIsDue = false;
    const { box } = this;
    const painter = new Painter(
      freshContext(this.canvas, box.top + box.height),
      box,
      this.calls,
      this.view,
    );
    painter.paintRows(this.pe);
    painter.paintAxis();
    painter.paintLanes({ arrows: byId("arrows").checked, selected: this.selected });
    painter.paintPins(this.pins);
    this.drawOverview(box);
    byId("in-view").textContent =
      `${countText(painter.count)} of ${countText(this.calls.count)} calls in view.`;
  }

  drawOverview({ left, width, height }) {
    const canvas = byId("overview");
    const context = freshContext(canvas, OVERVIEW_HEIGHT);
    if (this.overview) {
      context.drawImage(this.overview, 0, 0, canvas.clientWidth, OVERVIEW_HEIGHT);
    } else {
      const whole = {
        ...this.view,
        from: this.start,
        to: this.start + this.length,
        top: 0,
        rowHeight: OVERVIEW_HEIGHT / this.view.rows.count,
      };
      new Painter(
        context,
        { left, top: 0, width, height: OVERVIEW_HEIGHT },
        this.calls,
        whole,
      ).blendCalls();
      this.overview = Object.assign(document.createElement("canvas"), {
        width: canvas.width,
        height: canvas.height,
      });
      this.overview.getContext("2d").drawImage(canvas, 0, 0);
    }
    const [from, to] = [this.view.from, this.view.to].map(
      (edge) => left + (width * (edge - this.start)) / this.length,
    );
    context.fillStyle = `${palette.css("card")}a0`;
    context.fillRect(left, 0, from - left, OVERVIEW_HEIGHT);
    context.fillRect(to, 0, left + width - to, OVERVIEW_HEIGHT);
    context.strokeStyle = palette.css("accent");
    const row = (OVERVIEW_HEIGHT - 1) / this.view.rows.count;
    const tall = Math.min((row * height) / this.view.rowHeight, OVERVIEW_HEIGHT - 1);
    context.strokeRect(
      from + 0.5,
      row * this.view.top + 0.5,
      Math.max(to - from - 1, 2),
      Math.max(tall, 2),
    );
    context.fillStyle = palette.css("bad");
    for (const { moment } of run.accesses) {
      const x = left + (width * (moment[this.view.clock] - this.start)) / this.length;
      if (x >= left) context.fillRect(x - 1, 0, 2, OVERVIEW_HEIGHT);
    }
    context.fillStyle = palette.css("faint");
    context.fillText("Whole run", 4, OVERVIEW_HEIGHT / 2);
  }

  refresh(changes = {}) {
    this.overview = null;
    this.change(changes);
  }

  /** The shortest call within `reach` pixels of the point, or null. */
  callAt({ x, y }, reach = 2) {
    const { box, view, calls } = this;
    const row = view.rows.all[Math.floor(view.top + (y - box.top) / view.rowHeight)];
    if (!row || x < box.left || y < box.top) return null;
    const pixel = (view.to - view.from) / box.width;
    const reading = view.from + (x - box.left) * pixel;
    const lengthOf = (call) => calls.end[view.clock][call] - calls.begin[view.clock][call];
    let best = null;
    for (const lane of row.lanes) {
      const [first, stop] = calls.within(
        lane,
        view.clock,
        reading - reach * pixel,
        reading + reach * pixel,
      );
      for (let call = first; call < stop; ++call) {
        if (best === null || lengthOf(call) < lengthOf(best)) best = call;
      }
    }
    return best;
  }

  select(call) {
    this.selected = call;
    const parts = call === null ? [] : this.calls.describe(call, this.view.clock);
    if (call !== null && run.replay) {
      const command = `${run.replay[0]} --stop-at ${this.calls.number[call]} ${run.replay[1]}`;
      parts.push(element("div", "To run up to it: ", styled("command", element("code", command))));
    }
    byId("selection").replaceChildren(...parts);
    this.change({});
  }

  /** Centres the rows from `first` to before `stop`, as legibly as they fit. */
  showRows(first, stop) {
    const { height } = this.box;
    const legible = this.view.rowHeight < 8 ? 14 : this.view.rowHeight;
    const rowHeight = Math.min(legible, height / (stop - first + 1));
    this.change({ rowHeight });
    this.change({ top: (first + stop - height / this.view.rowHeight) / 2 });
  }

  /** Centres the stretch, in a view that is `span` long. */
  showStretch(from, to, span) {
    const start = (from + to - Math.max(span, 4)) / 2;
    this.change({ from: start, to: start + Math.max(span, 4) });
  }

  /** A span that shows the call among its lane's neighbours. */
  spanAround(call) {
    const lane = this.calls.laneOf(call);
    const [begins, ends] = [this.calls.begin[this.view.clock], this.calls.end[this.view.clock]];
    const around = ends[Math.min(call + 6, lane.stop - 1)] - begins[Math.max(call - 6, lane.start)];
    const own = ends[call] - begins[call];
    return Math.max(1.5 * own, Math.min(around, 400 * own || around));
  }

  /** Selects the call, and zooms in on it. */
  goTo(call) {
    const { calls, view } = this;
    const { row } = calls.laneOf(call);
    this.select(call);
    this.showStretch(
      calls.begin[view.clock][call],
      calls.end[view.clock][call],
      this.spanAround(call),
    );
    this.showRows(row, row + 1);
  }

  /** Selects the call, and moves the view only if it would be out of sight. */
  stepTo(call) {
    const { calls, view } = this;
    const { row } = calls.laneOf(call);
    const [begin, end] = [calls.begin[view.clock][call], calls.end[view.clock][call]];
    this.select(call);
    if (end < view.from || begin > view.to) this.showStretch(begin, begin, view.to - view.from);
    const stop = view.top + this.box.height / view.rowHeight;
    if (view.rowHeight < 8 || row < view.top || row + 1 > stop) this.showRows(row, row + 1);
  }

  /** Of each of the row's lanes, the two calls on either side of where `isPast` becomes true. */
  neighbours(row, isPast) {
    return (this.view.rows.all[row]?.lanes ?? []).flatMap((lane) => {
      const next = firstWhere(lane.start, lane.stop, isPast);
      return [next - 1, next].filter((call) => call >= lane.start && call < lane.stop);
    });
  }

  /** Picks the call that is `right` calls along the row, or `down` rows away. Each is -1, 0 or 1. */
  pick(right, down) {
    const { calls, view, selected } = this;
    const least = (found, cost) =>
      found.reduce((best, call) => (best === null || cost(call) < cost(best) ? call : best), null);
    const ownRow = selected === null ? null : calls.laneOf(selected).row;
    let call = null;
    if (selected !== null && right !== 0) {
      const distance = (each) => right * (calls.number[each] - calls.number[selected]);
      const found = this.neighbours(ownRow, (each) => right * distance(each) > right / 2);
      call = least(
        found.filter((each) => distance(each) > 0),
        distance,
      );
    } else {
      const begins = calls.begin[view.clock];
      const row =
        selected === null
          ? (view.rows.firstOfPe.get(this.pe) ?? Math.ceil(view.top))
          : ownRow + down;
      const reading = selected === null ? view.from : Math.max(begins[selected], view.from);
      const gap = (each) => Math.max(begins[each] - reading, reading - calls.end[view.clock][each]);
      call = least(
        this.neighbours(row, (each) => begins[each] > reading),
        gap,
      );
    }
    if (call !== null) this.stepTo(call);
  }

  /** Highlights the PE's rows and moves to them, if it has any. Null highlights none. */
  showPe(pe) {
    this.pe = pe;
    const rows = this.view.rows.ofPe(pe);
    if (rows) this.showRows(...rows);
    this.change({});
  }

  /** Fades the calls whose flag is zero, or none if there are no flags. */
  mark(flags) {
    if (flags !== this.view.marked) this.refresh({ marked: flags });
  }

  /** Brings the section into the window, and gives it the keys. */
  reveal() {
    byId("timeline").scrollIntoView({ block: "nearest" });
    this.canvas.scrollIntoView({ block: "nearest" });
    this.canvas.focus({ preventScroll: true });
  }
}
