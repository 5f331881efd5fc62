// The tables, which can be sorted, and opened to their last row.

const FIRST_ROWS = 10;
const MOST_NEW_ROWS = 5000; // For one click.

/** A path's folders are faint, and give way to its last part. */
function pathParts(text) {
  const name = text.lastIndexOf("/") + 1;
  if (name === 0) return [text];
  const folders = element("small", element("bdi", text.slice(0, name)));
  folders.title = text;
  return [folders, text.slice(name)];
}

class Table {
  /**
   * A column is a heading and a unit, as in tables.hpp; the unit `group` is the traffic's. A row is
   * an array that starts with its cells. Of the options, `rankedBy` is the column that orders the
   * rows at first and gives their shares, `choose` acts on a row, and `decorate` adds to its element.
   */
  constructor(id, { columns, rows }, options) {
    Object.assign(this, { columns, rows, ...options });
    // The page has a choice of clocks instead.
    this.shownColumns = [...columns.keys()].filter((column) => columns[column][1] !== "steps");
    this.sortedBy = this.rankedBy;
    this.falls = true;
    this.shown = FIRST_ROWS;
    if (rows.length === 0) {
      byId(id)?.append(styled("note", element("p", "None.")));
      return;
    }
    this.head = element("tr", ...this.shownColumns.map((column) => this.headingOf(column)));
    this.head.append(styled("share", element("th", this.lastHeading ?? "Share")));
    this.body = element("tbody");
    this.count = element("span");
    this.more = button("Show more", () => this.showMore());
    const table = element("table", element("thead", this.head), this.body);
    const footer = styled("note", element("p", this.count, " ", this.more, " ", this.hint ?? ""));
    byId(id).append(styled("scroll", element("div", table)), footer);
    if (this.choose) this.listen();
  }

  isText(column) {
    return ["text", "label", "group"].includes(this.columns[column][1]);
  }

  headingOf(column) {
    const sort = () => {
      this.falls = column === this.sortedBy ? !this.falls : !this.isText(column);
      this.sortedBy = column;
      this.draw();
    };
    return styled(this.isText(column) ? "" : "number", element("th", button("", sort)));
  }

  /** The rows are one stop of the Tab key, and the arrows move among them. */
  listen() {
    const rowOf = (event) => event.target.closest("tr");
    const choose = (event) => this.choose(this.sorted[rowOf(event).sectionRowIndex]);
    this.body.classList.add("links");
    this.body.addEventListener("click", choose);
    this.body.addEventListener("focusin", (event) => {
      this.body.querySelector("[tabindex='0']").tabIndex = -1;
      rowOf(event).tabIndex = 0;
    });
    offerKeys(this.body, {
      Enter: choose,
      ArrowUp: (event) => rowOf(event).previousElementSibling?.focus(),
      ArrowDown: (event) => rowOf(event).nextElementSibling?.focus(),
    });
  }

  showMore() {
    const before = this.shown;
    this.shown = Math.min(10 * before, before + MOST_NEW_ROWS);
    this.draw();
    const first = this.body.rows[before];
    first.tabIndex = Math.max(first.tabIndex, -1);
    first.focus();
  }

  valueOf(row, column) {
    return Array.isArray(row[column]) ? row[column][this.clock] : row[column];
  }

  cellOf(row, column) {
    const value = this.valueOf(row, column);
    const textOf = {
      label: String,
      group: (group) => rangeText(pesOfGroups(group)),
      count: countText,
      size: sizeText,
      span: (length) => spanText(length, this.clock),
    }[this.columns[column][1]];
    const parts = typeof value === "string" ? pathParts(value) : [textOf(value)];
    return styled(this.isText(column) ? "" : "number", element("td", ...parts));
  }

  sort() {
    if (this.sortedBy === undefined) return this.rows;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const isWords = this.columns[this.sortedBy][1] === "text";
    return [...this.rows].sort((a, b) => {
      const [left, right] = [this.valueOf(a, this.sortedBy), this.valueOf(b, this.sortedBy)];
      return (this.falls ? -1 : 1) * (isWords ? compare(left, right) : left - right);
    });
  }

  /** Returns a function that makes a row's cell of its share. The largest fills its bar. */
  shares() {
    const values = this.rows.map((row) => +this.valueOf(row, this.rankedBy));
    const total = values.reduce((sum, value) => sum + value, 0) || 1;
    const most = values.reduce((a, b) => Math.max(a, b), 0) || 1;
    return (row) => {
      const value = this.valueOf(row, this.rankedBy);
      const bar = element("i");
      bar.style.width = `${(100 * value) / most}%`;
      return element(
        "div",
        element("span", `${((100 * value) / total).toFixed(1)}%`),
        element("div", bar),
      );
    };
  }

  draw(clock = this.clock) {
    this.clock = clock;
    if (this.rows.length === 0) return;
    this.shownColumns.forEach((column, index) => {
      const [heading] = this.columns[column];
      const cell = this.head.cells[index];
      cell.firstChild.textContent = heading === "Time" ? "Total" : heading;
      cell.ariaSort = column !== this.sortedBy ? null : this.falls ? "descending" : "ascending";
    });
    this.sorted = this.sort();
    const lastCellOf = this.lastCellOf ?? this.shares();
    const lines = document.createDocumentFragment();
    for (const row of this.sorted.slice(0, this.shown)) {
      const line = element("tr", ...this.shownColumns.map((column) => this.cellOf(row, column)));
      line.append(styled("share", element("td", lastCellOf(row))));
      if (this.choose) line.tabIndex = lines.firstChild ? -1 : 0;
      this.decorate?.(line, row);
      lines.append(line);
    }
    this.body.replaceChildren(lines);
    this.more.hidden = this.shown >= this.rows.length;
    this.count.textContent = this.more.hidden
      ? ""
      : `${countText(this.shown)} of ${countText(this.rows.length)} rows.`;
  }
}

/** The tables of report.cpp, whose rows go on with a category, a site and an event, and the pairs. */
function makeTables(search) {
  const make = (id, rankedBy, hint) => {
    const extra = run.tables[id].columns.length;
    return new Table(id, run.tables[id], {
      rankedBy,
      hint,
      choose: hint && ((row) => search.showSite(row[extra + 1], row[extra + 2])),
      decorate: (line, row) =>
        row[extra] && line.style.setProperty("--colour", `var(--${row[extra]})`),
    });
  };
  const pairs = [];
  for (let at = 0; at < run.traffic.length; at += 4) pairs.push(run.traffic.slice(at, at + 4));
  const columns = [
    ["From PE", "group"],
    ["To PE", "group"],
    ["Calls", "count"],
    ["Data", "size"],
  ];
  return [
    make("unfinished", 3, "A row leads to the first of its calls."),
    make("waiting", 3, "A row marks its calls on the timeline, and leads to the longest."),
    make("sending", 3, "A row marks its calls on the timeline."),
    make("kinds", 1),
    make("sizes", 1),
    new Table("pes", run.tables.pes, {
      rankedBy: 4,
      hint: "A row leads to its PE on the timeline.",
      choose: ([pe]) => search.show(`PE ${pe}`),
    }),
    new Table(
      "pairs",
      { columns, rows: pairs },
      {
        rankedBy: 3,
        hint: "A row marks its calls on the timeline.",
        choose: ([from, to]) => search.showPair(pesOfGroups(from), pesOfGroups(to)),
      },
    ),
  ];
}
