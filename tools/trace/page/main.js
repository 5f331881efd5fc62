// Joins the parts of the page.

function fillLegend() {
  const used = new Set(run.sites.map((site) => site.category));
  run.categories.forEach((name, category) => {
    if (used.has(category))
      byId("legend")
        .appendChild(element("span", name))
        .style.setProperty("--colour", `var(--${name})`);
  });
}

/** Turns each source line in a finding into a link to its calls, if the trace has any. */
function linkSourceLines(search) {
  const places = new Set(run.sites.map((site) => site.place));
  for (const body of document.querySelectorAll(".finding pre")) {
    const parts = body.textContent.split(/(\S+:\d+)/).map((part) => {
      if (part === "" || !places.has(part)) return part;
      const link = styled(
        "link",
        button(part, () => search.show(part)),
      );
      link.title = "Mark this line's calls on the timeline";
      return link;
    });
    body.replaceChildren(...parts);
  }
}

/** Follows `#event=N`, `#pe=N` and `#race=N`. */
function followAddress(search, races) {
  const follow = (address) => {
    const [, name, number] = /^#(event|pe|race)=(\d+)$/.exec(address) ?? [];
    if (name === "event") search.show(number);
    if (name === "pe") search.show(`PE ${number}`);
    if (name !== "race") return;
    search.set("");
    races.show(number - 1);
  };
  addEventListener("hashchange", () => follow(location.hash));
  // A link to the present address changes nothing, so the browser would not tell of it.
  addEventListener("click", ({ target }) => target.hash === location.hash && follow(target.hash));
  follow(location.hash);
}

async function start() {
  byId("in-view").textContent = "Unpacking the calls…";
  fillLegend();
  const timeline = new Timeline(new Calls(await inflate(byId("calls").textContent)));
  for (const listen of [listenToPointer, listenToWheel, listenToControls]) listen(timeline);
  const search = new Search(timeline);
  const matrix = new Matrix(search);
  const tables = [...makeTables(search), makeTeamTable()];
  offerChoice("clocks", run.clock, (clock) => {
    byId("about-steps").hidden = clock !== ORDER;
    for (const table of tables) table.draw(clock);
    timeline.refresh({ clock });
    timeline.fit();
    if (timeline.selected !== null) timeline.goTo(timeline.selected);
    else if (timeline.pe !== null) search.set(search.box.value);
  });
  const races = new Races(timeline);
  linkSourceLines(search);
  const redraw = () => {
    palette.known.clear();
    timeline.refresh();
    matrix.draw();
  };
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  for (const type of ["scroll", "keydown"]) addEventListener(type, hideTip);
  matrix.draw();
  timeline.draw();
  followAddress(search, races);
  return timeline;
}

const started = start().catch((error) => {
  byId("in-view").textContent = `This browser cannot show the report: ${error}.`;
});
