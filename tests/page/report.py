"""Uses the page of `shmemlab trace report` as a person would.

    python3 tests/page/report.py BUILD/bin [unittest's arguments]
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from browser import Browser, find_chromium

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tools"))
from jobs import Launcher, cached

SUBJECT = ROOT / "tests/programs/trace_look.c"
SKIPPED = 77
COMMANDS = Path(sys.argv.pop(1)).resolve()
CHROMIUM = find_chromium()
MPIRUN = cached(COMMANDS.parent, "SHMEMLAB_MPIRUN")


def output_of(command: str, *arguments: str | Path, status: int = 0) -> str:
    done = subprocess.run([COMMANDS / command, *arguments], capture_output=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout.decode()


class ReportPage(unittest.TestCase):
    browser: Browser
    folder: Path
    pages = 0

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        output_of("shmemlab-cc", "-O1", "-fsanitize=shmem", SUBJECT, "-o", cls.folder / "subject")
        assert CHROMIUM
        cls.browser = Browser(CHROMIUM)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.trouble, [])

    def show(self, pes: int, *arguments: str, program: str = "subject", status: int = 0,
             options: tuple[str, ...] = (), command: str = "run") -> None:
        self.trace = self.folder / f"{self._testMethodName}.trace"
        output_of("shmemlab", command, "-n", str(pes), "--trace", self.trace,
                  self.folder / program, *arguments, status=status)
        self.open(*options)

    def open(self, *options: str, fragment: str = "") -> None:
        self.pages += 1  # Going to a new fragment of the same page would not load it again.
        page = self.folder / f"{self._testMethodName}-{self.pages}.html"
        output_of("shmemlab", "trace", "report", *options, "-o", page, self.trace)
        self.browser.open(page, fragment)
        self.browser.value("started.then(() => null)")

    def events(self, *options: str) -> list[Any]:
        lines = output_of("shmemlab", "trace", "dump", "--json", *options, self.trace)
        return [json.loads(line) for line in lines.splitlines()]

    def calls_in_view(self) -> tuple[int, int]:
        shown, whole = re.findall(r"\d+", self.browser.text("#in-view").replace(",", ""))[:2]
        return int(shown), int(whole)

    def painted_share(self, canvas: str) -> float:
        """Of the canvas's pixels, those that are neither clear nor grey."""
        return float(self.browser.value(f"""{{
            const canvas = document.getElementById("{canvas}");
            const {{ width, height }} = canvas;
            const {{ data }} = canvas.getContext("2d").getImageData(0, 0, width, height);
            let count = 0;
            for (let at = 0; at < data.length; at += 4)
                count += data[at + 3] > 64 && Math.abs(data[at] - data[at + 2]) > 20;
            (4 * count) / data.length;
        }}"""))

    def search(self, text: str) -> None:
        self.browser.value("document.activeElement.blur()")
        self.browser.press("/")
        self.browser.send("Input.insertText", text=text)

    def selected(self) -> int:
        found = re.search(r"Event (\d+) ·", self.browser.text("#selection"))
        assert found, self.browser.text("#selection")
        return int(found[1])

    def rows(self, table: str) -> list[list[str]]:
        self.browser.text(table)
        return list(self.browser.value(f"""[...document.querySelectorAll("{table} tbody tr")]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""))

    def is_in_window(self, selector: str) -> bool:
        self.browser.text(selector)
        return bool(self.browser.value(f"""{{
            const box = document.querySelector("{selector}").getBoundingClientRect();
            box.top >= -1 && box.bottom <= innerHeight + 1;
        }}"""))

    def marked_pes(self) -> set[int]:
        """The PEs of the rows in which the timeline has the colour of a race."""
        self.browser.text("#lanes")
        return set(self.browser.value("""started.then(({ canvas, box, view }) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const [red, green, blue] = palette.rgb("bad");
            const counts = new Map();
            for (let at = 0; at < data.length; at += 4) {
                if (data[at] !== red || data[at + 1] !== green || data[at + 2] !== blue) continue;
                const y = Math.floor(at / 4 / canvas.width) - box.top;
                const pe = view.rows.all[Math.floor(view.top + y / view.rowHeight)]?.pe;
                counts.set(pe, (counts.get(pe) ?? 0) + 1);
            }
            // A badge has far more pixels than an arrow that only crosses the row.
            return [...counts.keys()].filter((pe) => counts.get(pe) > 80);
        })"""))

    def use_narrow_window(self) -> None:
        self.browser.resize(380, 700)
        self.addCleanup(self.browser.resize, 1400, 900)

    def test_the_timeline_zooms_moves_and_tells_of_a_call(self) -> None:
        self.show(4, "ring", "40")
        total = len(self.events())
        self.assertEqual(self.calls_in_view(), (total, total))
        self.assertGreater(self.painted_share("lanes"), 0.2)
        middle = self.browser.point("#lanes")
        for _ in range(4):
            self.browser.mouse("Wheel", middle, deltaX=0, deltaY=-120, modifiers=2)
        self.assertLess(self.calls_in_view()[0], total / 3)

        def clicked_event() -> int:
            self.browser.click("#lanes", down=0.9)
            found = re.search(r"Event (\d+) · PE 3", self.browser.text("#selection"))
            assert found, self.browser.text("#selection")
            return int(found[1])

        earlier = clicked_event()
        self.browser.drag(self.browser.point("#lanes", 0.9), self.browser.point("#lanes", 0.2))
        later = clicked_event()
        self.assertGreater(later, earlier)
        self.assertIn(self.events()[later - 1]["call"], self.browser.text("#selection"))
        self.assertIn(f"--stop-at {later} ", self.browser.text("#selection"))
        self.browser.click("#fit")
        self.assertEqual(self.calls_in_view(), (total, total))

    def test_the_matrix_the_teams_and_the_waiting_agree_with_the_trace(self) -> None:
        self.show(4, "tour")
        self.browser.mouse("Moved", self.browser.point("#matrix", 0.45, 0.6))
        self.assertEqual(self.browser.text("#tip"), "PE 2 → PE 1512 B in 1 call")
        column = next(row for row in self.rows("#teams") if row[1] == "PEs 1, 3")
        self.assertIn(["PE 1", column[0]], [row[1:3] for row in self.rows("#teams")])
        self.assertIn("every call returned", self.browser.text("#findings"))
        line = self.browser.text("#waiting tbody td")
        self.browser.click("#waiting tbody tr")
        self.assertIn(line, self.browser.text("#selection"))
        put = self.events("--kind", "put")[-1]
        self.search(str(put["event"]))
        self.assertIn(f"peer={put['arguments']['peer']} dest=heap#1+512",
                      self.browser.text("#selection"))

    def check_duration(self, text: str, words: str, nanoseconds: int | None) -> None:
        found = re.search(words + r" (\S+) (ns|µs|ms|s)", text)
        self.assertEqual(bool(found), nanoseconds is not None, text)
        if found and nanoseconds is not None:
            shown = float(found[1]) * 1000 ** ["ns", "µs", "ms", "s"].index(found[2])
            self.assertAlmostEqual(shown, nanoseconds, delta=nanoseconds / 100, msg=text)

    def test_each_kind_of_call_reads_as_in_the_dump(self) -> None:
        kinds = set()
        for source in ("openshmem.c", "rocshmem.hip"):
            output_of("shmemlab-hipcc", ROOT / "tests/programs/portable" / source, "-o",
                      self.folder / "suite")
            self.show(2, program="suite")
            self.browser.click("#clocks :first-child")
            for event in {(each["kind"], each["caller"]): each for each in self.events()}.values():
                kinds.add(event["kind"])
                self.search(str(event["event"]))
                text = self.browser.text("#selection")
                self.assertIn(f"{event['call']} at {event['file']}:{event['line']}", text)
                self.assertRegex(text, f"Event {event['event']} · [a-z0-9 ]*PE {event['pe']}")
                self.assertIn(f"begins at {event['begin_ns']:,} ns", text)
                self.check_duration(text, "takes", event["end_ns"] - event["begin_ns"])
                is_delivered = event["kind"] in ("put", "get", "atomic") and "delivery_ns" in event
                self.check_duration(text, "delivered after",
                                    event["delivery_ns"] - event["begin_ns"] if is_delivered else None)
                for name, value in (event["arguments"] | event["results"]).items():
                    self.assertIn(f" {name}={value if isinstance(value, str) else ''}", text)
        self.assertLessEqual({"kernel", "put", "get", "atomic", "wait", "test", "reduce"}, kinds)

    def test_a_finding_is_shown_and_the_programs_text_stays_text(self) -> None:
        argument = "</h1><script>alert(2)</script>&amp;"
        place = '</script><img src=x onerror=alert(1)>"{{run}}\\x1b[2J\\xff.c:7'
        self.show(4, "hang", argument, status=66)
        self.assertIn(argument, self.browser.text("h1"))
        self.assertIn("no PE can go on", self.browser.text(".finding.deadlock"))
        self.assertIn(place, self.browser.text(".finding.deadlock"))
        self.search(str(self.events("--kind", "wait")[0]["event"]))
        self.assertIn(place, self.browser.text("#selection"))
        self.assertIn("never returns", self.browser.text("#selection"))
        self.assertIn(place, self.rows("#unfinished")[0][0] + self.rows("#unfinished")[1][0])
        self.assertEqual(self.browser.value("document.images.length"), 0)

    def test_the_blocks_of_a_kernel_fold_into_one_row(self) -> None:
        output_of("shmemlab-hipcc", ROOT / "examples/experts.hip", "-o", self.folder / "experts")
        self.show(2, program="experts")
        total = len(self.events())
        for choice in (3, 2, 1):
            self.browser.click(f"#details :nth-child({choice})")
            self.assertEqual(self.calls_in_view(), (total, total))
            rows = self.browser.value("started.then((timeline) => timeline.view.rows.count)")
            self.assertEqual(rows == 2 * 3, choice == 1)
        put = self.events("--kind", "put")[-1]
        self.search(str(put["event"]))
        self.assertIn(f"PE {put['pe']}, block {put['block']},", self.browser.text("#selection"))

    def test_a_report_of_a_late_part_fills_the_timeline(self) -> None:
        self.show(4, "ring", "200", options=("--from", "1500"))
        total = len(self.events("--from", "1500"))
        self.assertEqual(self.calls_in_view(), (total, total))
        self.assertGreater(self.painted_share("lanes"), 0.2)
        self.assertIn("every selected call", self.browser.text("#findings"))

    def test_a_report_of_no_calls_works(self) -> None:
        self.show(1, "ring", "0", options=("--kind", "put"))
        self.browser.click("#lanes")
        self.browser.click("#zoom-in")
        self.assertEqual(self.calls_in_view(), (0, 0))

    def check_race_of_round_37(self, last_pe: int, read: str) -> None:
        put = self.events("--kind", "put")[36]["event"]
        self.browser.tab_to(".finding.race a")
        self.browser.press("Enter")
        race = self.browser.text("#race")
        self.assertIn(f"event {put}, its call 37 of 50 from that line", race)
        self.assertRegex(race, read)
        self.assertEqual(self.marked_pes(), {0, last_pe})
        self.assertLess(self.calls_in_view()[0], self.calls_in_view()[1] / 5)
        self.assertTrue(self.is_in_window("#lanes"))

    def test_a_race_leads_to_its_round(self) -> None:
        self.show(4, "race", "load", command="check", status=66)
        barrier = self.events("--pe", "3", "--kind", "barrier")[2 * 36 - 1]["event"]
        self.check_race_of_round_37(3, f"PE 3: load at .* after event {barrier}, call 36 of 50")
        self.use_narrow_window()
        self.open(fragment="#race=1")
        self.assertEqual(self.marked_pes(), {0, 3})
        self.open("--pe", "0")
        self.assertIn("The filter has left out", self.browser.text("#race"))

    def test_a_race_in_a_kernel_leads_to_its_block(self) -> None:
        output_of("shmemlab-hipcc", "-fsanitize=shmem", ROOT / "examples/early_reuse.hip", "-o",
                  self.folder / "early_reuse")
        self.show(2, program="early_reuse", command="check", status=66)
        self.browser.click(".finding.race a")
        event = self.events()[self.selected() - 1]
        self.assertRegex(self.browser.text("#race"),
                         f"PE {event['pe']}, kernel stream_batches, block {event['block']}, "
                         f"thread [0-9]+: read by {event['call']} at .*: store at .* after event")
        self.assertIn(event["pe"], self.marked_pes())

    def check_keys_of_the_timeline(self) -> None:
        self.browser.tab_to("#lanes")
        self.browser.press("ArrowRight")
        events = self.events()
        own = [each["event"] for each in events if each["pe"] == 0]
        self.assertEqual(self.selected(), own[0])
        self.browser.press("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
        self.assertEqual(self.selected(), own[2])
        self.browser.press("ArrowDown")
        self.assertEqual(events[self.selected() - 1]["pe"], 1)
        self.browser.press("Escape")
        self.assertEqual(self.browser.text("#selection"), "")

    def check_search(self) -> None:
        puts = self.events("--kind", "put")
        place = f"trace_look.c:{puts[0]['line']}"
        self.search(place[:-1])
        self.assertEqual(self.browser.text("#found"), "No match")
        self.search(place)
        self.assertEqual(self.browser.text("#found"), f"{len(puts)} calls")
        self.browser.press("Enter", "Enter")
        self.assertEqual(self.selected(), puts[1]["event"])
        self.browser.press("Shift+Enter", "Shift+Enter")
        self.assertEqual(self.selected(), puts[-1]["event"])
        self.assertEqual(self.browser.text("#found"), f"{len(puts)} of {len(puts)} calls")
        self.search("pe 1 barrier")
        barriers = self.events("--pe", "1", "--kind", "barrier")
        self.assertEqual(self.browser.text("#found"), f"{len(barriers)} calls")

    def check_nothing_is_cut_off(self) -> None:
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 380)
        self.assertEqual(self.browser.value("""
            [...document.querySelectorAll(":is(#waiting, #sending, #pairs, #pes) :is(td, .scroll)")]
                .filter((cell) => cell.scrollWidth > cell.clientWidth)
                .map((cell) => cell.textContent)"""), [])
        shown = self.browser.value("document.querySelector('#waiting td').innerText")
        self.assertRegex(shown, r"^trace_look.c:\d+$")

    def test_keys_search_and_touch_in_a_narrow_window(self) -> None:
        self.use_narrow_window()
        self.show(4, "ring", "40")
        self.check_nothing_is_cut_off()
        self.check_keys_of_the_timeline()
        self.check_search()
        self.browser.tap(self.browser.point("#lanes", down=0.9))
        self.assertIn("· PE 3 ·", self.browser.text("#selection"))
        self.browser.tap(self.browser.point("#matrix", 0.45, 0.2))
        self.assertIn("PE 0 → PE 12.5 KiB in 40 calls", self.browser.text("#cell"))

    @unittest.skipUnless(MPIRUN, "the mpi backend was left out")
    def test_a_trace_of_the_mpi_backend(self) -> None:
        program, real = self.folder / "on_mpi", self.folder / "real.trace"
        output_of("shmemlab-cc", "--backend=mpi", "-g", SUBJECT, "-o", program)
        outcome = Launcher([MPIRUN]).run(2, [program, "race", "get"], [f"SHMEMLAB_TRACE={real}"])
        self.assertEqual(outcome.status, 0, outcome.describe())
        self.trace = real
        self.use_narrow_window()
        self.open()
        self.check_nothing_is_cut_off()
        self.check_keys_of_the_timeline()
        self.check_search()
        self.assertIn(["0", "1", "50", "3.13 KiB"], [row[:4] for row in self.rows("#pairs")])
        self.trace = self.folder / "checked.trace"
        output_of("shmemlab", "replay", "--trace", self.trace, real, status=66)
        self.open()
        self.check_race_of_round_37(1, r"PE 1: read by shmem_long_get at .*, its call 37 of 50")

    def test_256_pes_by_keyboard(self) -> None:
        self.show(256, "hot_pair")
        self.assertEqual(self.rows("#pairs")[0][:4], ["201", "77", "1", "4 KiB"])
        darkest = self.browser.value("""{
            const { width, height } = byId("matrix");
            const { data } = byId("matrix").getContext("2d").getImageData(0, 0, width, height);
            const { left, top } = MATRIX_MARGIN;
            const size = (width - left - 8) / 128;
            const redOf = (cell) => {
                const [x, y] = [left + (cell % 128 + 0.5) * size, top + ((cell >> 7) + 0.5) * size];
                return data[4 * (Math.floor(y) * width + Math.floor(x))];
            };
            [...Array(128 * 128).keys()].reduce((a, b) => (redOf(b) < redOf(a) ? b : a));
        }""")
        self.assertEqual(divmod(darkest, 128), (201 // 2, 77 // 2))
        self.browser.tab_to("#matrix")
        self.browser.press("ArrowDown")
        self.assertIn("Busiest: PE 201 → PE 77, 4 KiB in 1 call", self.browser.text("#cell"))
        self.browser.press("+", "Enter")
        self.assertEqual(self.selected(), self.events("--pe", "201", "--peer", "77")[0]["event"])

        self.browser.tab_to("#pes th:nth-child(4) button")
        self.browser.press("Enter")
        self.assertEqual([row[0] for row in self.rows("#pes")[:3]], ["2", "3", "77"])
        self.browser.tab_to("#pes tbody tr")
        self.browser.press("ArrowDown", "ArrowDown", "Enter")
        self.assertIn("PE 77", self.browser.text("#selection"))
        for table, rows in (("#pes", 256), ("#teams", 2 + 128 + 2)):
            for _ in range(2):
                self.browser.click(f"{table} .note button")
            self.assertEqual(len(self.rows(table)), rows)

        self.search("PE 255")
        self.browser.press("ArrowDown", "ArrowRight")
        self.assertEqual(self.events()[self.selected() - 1]["pe"], 255)
        self.search("PE 256")
        self.assertIn("No match", self.browser.text("#found"))

    def test_the_address_the_wheel_and_stale_marks(self) -> None:
        self.show(4, "ring", "40")
        self.browser.resize(1400, 300)
        self.addCleanup(self.browser.resize, 1400, 900)
        self.open(fragment="#event=20")
        self.assertTrue(self.is_in_window("#lanes"))
        event = self.events()[19]
        steps = event["end_step"] - event["begin_step"]
        self.assertIn(f"begins at step {event['begin_step']} · takes {steps} step",
                      self.browser.text("#selection"))
        self.assertRegex(self.rows("#waiting")[0][3], r"^[1-9][\d,]* steps$")

        self.browser.click("#lanes", down=0.9)
        middle = self.browser.point("#lanes", down=0.9)
        self.browser.mouse("Moved", middle)
        self.assertFalse(self.browser.value("byId('tip').hidden"))
        before = self.calls_in_view(), self.browser.value("scrollY")
        self.browser.mouse("Wheel", middle, deltaX=0, deltaY=120)
        self.browser.value(f"""new Promise((done) =>
            scrollY > {before[1]} ? done() : addEventListener("scroll", () => done()))""")
        self.assertEqual(self.calls_in_view(), before[0])
        self.assertTrue(self.browser.value("byId('tip').hidden"))

        self.browser.click("#sending tbody tr")
        self.assertEqual(self.browser.text("#found"), "1 of 160 calls")
        self.browser.press("Escape")
        self.assertIsNone(self.browser.value("started.then((timeline) => timeline.view.marked)"))

    def test_each_stored_trace_opens_whole(self) -> None:
        for self.trace in sorted((ROOT / "traces").glob("*.trace")):
            with self.subTest(self.trace.name):
                self.open()
                total = len(self.events())
                self.assertEqual(self.calls_in_view(), (total, total))
                self.assertEqual(self.browser.trouble, [])
                self.assertEqual("deadlock" in self.browser.text("#findings"),
                                 self.trace.stem.endswith("hang"))

    def test_a_million_events_on_1024_pes(self) -> None:
        self.show(1024, "ring", "500")
        total = 1024 * 1002
        self.assertEqual(self.calls_in_view(), (total, total))
        self.assertGreater(self.painted_share("lanes"), 0.2)
        self.assertLess(self.browser.value("document.querySelectorAll('*').length"), 5000)
        self.search("777777")
        event = self.events("--from", "777777", "--to", "777777")[0]
        self.assertIn(f"Event 777777 · PE {event['pe']} ", self.browser.text("#selection"))
        self.assertLess(self.calls_in_view()[0], 2000)
        for _ in range(3):
            self.browser.click("#matrix")
        self.browser.mouse("Moved", self.browser.point("#matrix"))
        self.assertRegex(self.browser.text("#tip"), r"^PE \d+ → PE \d+")


if __name__ == "__main__":
    if not CHROMIUM:
        print("There is no Chromium on the PATH.")
        sys.exit(SKIPPED)
    unittest.main()
