// The table of teams. Until it is sorted, each team stands under its parent.

/** A strip as wide as the world, with the members filled in. */
function memberStrip([start, step, size]) {
  const stride = size === 1 ? 1 : Math.abs(step);
  const first = Math.min(start, start + step * (size - 1));
  const [strip, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  strip.setAttribute("viewBox", `0 0 ${run.pes} 1`);
  strip.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", `M${first} .5h${stride * (size - 1) + 1}`);
  path.setAttribute("stroke-dasharray", `1 ${stride - 1}`);
  strip.append(path);
  return strip;
}

function makeTeamTable() {
  // Teams are numbered from 1, and one without a parent has 0.
  const children = Array.from({ length: run.teams.length + 1 }, () => []);
  run.teams.forEach(({ parent }, index) => children[parent].push(index + 1));
  const rows = [];
  for (const waiting = [[0, -1]]; waiting.length;) {
    const [number, depth] = waiting.pop();
    for (const child of children[number].reverse()) waiting.push([child, depth + 1]);
    if (number === 0) continue;
    const { name, members, parent, site, calls, bytes, spent, triplet } = run.teams[number - 1];
    const origin = [run.teams[parent - 1]?.name ?? "", run.sites[site]?.place ?? ""];
    rows.push(Object.assign([name, members, ...origin, calls, bytes, spent], { depth, triplet }));
  }
  const columns = [
    ...["Team", "Members", "Parent", "Split at"].map((heading) => [heading, "text"]),
    ["Collective calls", "count"],
    ["Data", "size"],
    ["Time", "span"],
  ];
  return new Table(
    "teams",
    { columns, rows },
    {
      lastHeading: "Members among all PEs",
      lastCellOf: (row) => memberStrip(row.triplet),
      decorate(line, { depth }) {
        if (this.sortedBy === undefined)
          line.firstChild.style.paddingLeft = `${8 + 12 * Math.min(depth, 8)}px`;
      },
    },
  );
}
