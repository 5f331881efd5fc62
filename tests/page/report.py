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
SKIPPED = 77
COMMANDS = Path(sys.argv.pop(1)).resolve()
CHROMIUM = find_chromium()


def output_of(command: str, *arguments: str | Path, status: int = 0) -> str:
    done = subprocess.run([COMMANDS / command, *arguments], capture_output=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout.decode()


class ReportPage(unittest.TestCase):
    browser: Browser
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        output_of("shmemlab-cc", "-O1", ROOT / "tests/programs/trace_look.c", "-o",
                  cls.folder / "subject")
        assert CHROMIUM
        cls.browser = Browser(CHROMIUM)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.trouble, [])

    def show(self, pes: int, *arguments: str, program: str = "subject", status: int = 0,
             options: tuple[str, ...] = ()) -> None:
        self.trace = self.folder / f"{self._testMethodName}.trace"
        output_of("shmemlab", "run", "-n", str(pes), "--trace", self.trace,
                  self.folder / program, *arguments, status=status)
        page = output_of("shmemlab", "trace", "report", *options, self.trace)
        self.browser.open(Path(page.strip()))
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
        self.browser.value("document.getElementById('search').select()")
        self.browser.send("Input.insertText", text=text)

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
        column = self.browser.text("#teams li li:has(li)")
        self.assertRegex(column, r"PEs (0, 2|1, 3).*team#\d+PE [01]")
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
