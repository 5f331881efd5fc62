"""Drives headless Chromium through its DevTools pipe, with real input events and no network."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage",
    "--no-first-run", "--disable-quic", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
]
SHIFT = 8
KEY_CODES = {"Tab": 9, "Enter": 13}  # Of the keys that the browser itself acts on.
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    def __init__(self, program: str, width: int = 1400, height: int = 900) -> None:
        # Errors, dialogs and requests for other files, since the page was opened.
        self.trouble: list[str] = []
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self._profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # It reads descriptor 3 and writes descriptor 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._unread = b""
        self._sent = 0
        self._loaded = False
        self._session: dict[str, str] = {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(width, height)

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()
        self._profile.cleanup()

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            more = self._process.stdout.read(1 << 20)
            if not more:
                raise RuntimeError("Chromium has ended")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method == "Page.loadEventFired":
            self._loaded = True
        elif method == "Page.javascriptDialogOpening":
            raise RuntimeError(f"the page opened a dialog: {details}")
        elif method == "Runtime.exceptionThrown" or (
                method == "Log.entryAdded" and details["entry"]["level"] == "error") or (
                method == "Network.requestWillBeSent" and details["type"] != "Document"):
            self.trouble.append(json.dumps(details))
        return message

    def send(self, method: str, **params: Any) -> Any:
        assert self._process.stdin
        self._sent += 1
        request = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._sent:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def resize(self, width: int, height: int) -> None:
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def open(self, page: Path, fragment: str = "") -> None:
        self.value(NEXT_FRAME)
        self.trouble.clear()
        self._loaded = False
        self.send("Page.navigate", url=page.resolve().as_uri() + fragment)
        while not self._loaded:
            self._receive()

    def value(self, expression: str) -> Any:
        reply = self.send("Runtime.evaluate", expression=expression, awaitPromise=True,
                          returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def text(self, selector: str) -> str:
        self.value(NEXT_FRAME)
        return str(self.value(f"document.querySelector({json.dumps(selector)}).textContent"))

    def point(self, selector: str, right: float = 0.5, down: float = 0.5) -> tuple[float, float]:
        """Scrolls to an element, and gives the place at these shares of its width and height."""
        x, y = self.value(f"""{{
            const target = document.querySelector({json.dumps(selector)});
            target.scrollIntoView({{ block: "nearest" }});
            const box = target.getBoundingClientRect();
            [box.left + {right} * box.width, box.top + {down} * box.height];
        }}""")
        self.value(NEXT_FRAME)
        return x, y

    def mouse(self, action: str, at: tuple[float, float], **details: Any) -> None:
        self.send("Input.dispatchMouseEvent", type=f"mouse{action}", x=at[0], y=at[1], **details)
        self.value(NEXT_FRAME)

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.mouse("Pressed", start, button="left", clickCount=1)
        self.mouse("Moved", end, button="left")
        self.mouse("Released", end, button="left", clickCount=1)

    def click(self, selector: str, right: float = 0.5, down: float = 0.5) -> None:
        at = self.point(selector, right, down)
        self.drag(at, at)

    def tap(self, at: tuple[float, float]) -> None:
        self.send("Input.dispatchTouchEvent", type="touchStart",
                  touchPoints=[{"x": at[0], "y": at[1]}])
        self.send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.value(NEXT_FRAME)

    def press(self, *keys: str) -> None:
        """Each is such as "n", "ArrowLeft" or "Shift+Enter"."""
        for name in keys:
            key = name.removeprefix("Shift+")
            details = {"key": key, "modifiers": SHIFT if key != name else 0,
                       "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.send("Input.dispatchKeyEvent", type="keyUp", **details)
        self.value(NEXT_FRAME)

    def tab_to(self, selector: str) -> None:
        for _ in range(100):
            if self.value(f"document.activeElement.matches({json.dumps(selector)})"):
                return
            self.press("Tab")
        raise RuntimeError(f"the Tab key does not reach {selector}")

    def screenshot(self, file: Path) -> None:
        self.value(NEXT_FRAME)
        file.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
