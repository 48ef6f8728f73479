"""Uses a page as a reader would, with real clicks, keys and taps."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Browser:
    """Chromium, driven over a pipe by its DevTools protocol."""

    def __init__(self) -> None:
        launcher = str(Path(__file__).with_name("chromium.sh"))
        script = 'exec "$0" --log-level=3 --remote-debugging-pipe 3<&0 4>&1 </dev/null >&2'
        self.process = subprocess.Popen(
            ["bash", "-c", script, launcher], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.calls = 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) not in (b"\0", b""):
                text += byte
            reply = json.loads(text)
            if reply.get("id") == self.calls:
                return reply.get("result", {})

    def close(self) -> None:
        self.process.communicate()

    def value(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return reply.get("result", {}).get("value")

    def expect(self, what: str, expression: str, expected: object) -> None:
        """Waits for it, as navigation takes a moment."""
        deadline = time.monotonic() + 30
        while (actual := self.value(expression)) != expected:
            assert time.monotonic() < deadline, f"{what}: {actual!r}, not {expected!r}"
            time.sleep(0.05)

    def open(self, url: str) -> None:
        self.call("Page.navigate", url="about:blank")
        self.expect("an empty page", "location.href", "about:blank")
        self.call("Page.navigate", url=url)
        self.expect("a drawn page", "!!document.querySelector('.item')", True)

    def place(self, selector: str, across: float = 0.5) -> dict[str, float]:
        x, y = self.value(
            f"""{{ const element = part({selector!r});
            element.scrollIntoView({{ block: "center" }});
            const box = element.getBoundingClientRect();
            [box.left + {across} * box.width, box.top + box.height / 2] }}"""
        )
        return {"x": x, "y": y}

    def click(self, selector: str) -> None:
        place = self.place(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def search(self, text: str) -> None:
        self.value("part('#search').focus(); part('#search').select()")
        self.call("Input.insertText", text=text)

    def press(self, key: str) -> None:
        """Tab or Enter."""
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        for kind in ("keyDown", "keyUp"):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, text=text
            )

    def resize(self, width: int) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=844,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.expect("the window's width", "innerWidth", width)


def texts(selector: str) -> str:
    return f"[...document.querySelectorAll({selector!r})].map((element) => element.textContent)"


def run_tests(*tests: Callable[[Browser], None]) -> None:
    """Each gets the page that the command line names, newly opened."""
    browser = Browser()
    try:
        for test in tests:
            browser.open(Path(sys.argv[1]).as_uri())
            test(browser)
    finally:
        browser.close()
    print("the page is as expected")
