"""Uses a page of history as a reader would, with real clicks, keys, taps and Back.

usage: history_reader_test.py PAGE.html, of history_of_a_team() in html_test.cpp
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SORT = "Sort<unsigned long>/n:29"


class Browser:
    """Chromium, driven over a pipe by its DevTools protocol."""

    def __init__(self) -> None:
        launcher = str(Path(__file__).with_name("chromium.sh"))
        script = 'exec "$0" --remote-debugging-pipe 3<&0 4>&1 </dev/null >&2'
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
        self.expect("a drawn page", "!!document.querySelector('.chart')", True)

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

    def last(self, commits: str) -> None:
        self.value(
            f"part('select').value = '{commits}'; part('select').dispatchEvent(new Event('change'))"
        )


def texts(selector: str) -> str:
    return f"[...document.querySelectorAll({selector!r})].map((element) => element.textContent)"


COUNT = "part('#count').textContent"
FINDINGS = texts(".finding > div")
CONTROLS = f"[part('#search').value, part('select').value, {COUNT}]"
SUBJECT = "Transpose the right operand on the fly, part {} of many"
WHOLE_READOUT = """{ const readout = part('.readout');
    [readout.scrollWidth <= readout.clientWidth, readout.scrollHeight <= readout.clientHeight] }"""


def lists_recent_changes_by_commit(browser: Browser) -> None:
    late = f"c000080 {SUBJECT.format(80)} · 1970-03-22 · 1 change"
    early = f"c000020 {SUBJECT.format(20)} · 1970-01-21 · 30 changes; within c000018^..c000021"
    browser.expect("the findings", FINDINGS, [late, early])
    browser.last("50")
    browser.expect("those of the last 50", FINDINGS, [late])
    browser.expect("their total", texts("#changes"), ["1 change of time, 0 of counts"])
    browser.expect("their figure", texts(".item td:nth-child(3)") + ".slice(0, 2)", ["-50.0%", ""])
    browser.expect("their lists", texts(".series li") + ".length", 1)


def goes_back(browser: Browser) -> None:
    browser.search("gemm/n:1")
    browser.last("50")
    browser.expect("both choices", CONTROLS, ["gemm/n:1", "50", "11 of 30 benchmarks"])
    browser.call("Page.navigate", url="about:blank")
    browser.expect("another page", "location.href", "about:blank")
    browser.value("history.back()")
    browser.expect("back from it", CONTROLS, ["gemm/n:1", "50", "11 of 30 benchmarks"])
    browser.expect("with the range in force", FINDINGS, [])
    browser.value("history.back()")
    browser.expect("one choice back", CONTROLS, ["gemm/n:1", "", "11 of 30 benchmarks"])
    browser.value("history.back()")
    browser.expect("the start", CONTROLS, ["", "", "30 benchmarks"])


def links_to_a_chart(browser: Browser) -> None:
    browser.last("50")
    browser.click(".finding li a")
    browser.expect("one chart", texts(".item .name code"), [SORT])
    browser.open(browser.value("location.href"))
    browser.expect("the same in a new page", texts(".item .name code"), [SORT])
    browser.expect("with its range", CONTROLS, ["", "50", "1 benchmark"])
    browser.click("#tools a")
    browser.expect("all again", COUNT, "30 benchmarks")


def searches_globs_and_phrases(browser: Browser) -> None:
    for query, count in (("gemm/*:?", 10), ("*:2", 1), ('"long>/n"', 1), ('"part 80"', 1)):
        browser.search(query)
        browser.expect(query, CONTROLS, [query, "", f"{count} of 30 benchmarks"])
    browser.search('"80 part"')
    browser.expect("a phrase keeps its order", COUNT, "0 of 30 benchmarks")


def keeps_the_readout_whole(browser: Browser) -> None:
    browser.call("Input.dispatchMouseEvent", type="mouseMoved", **browser.place(".chart", 0.999))
    facts = "1970-04-10 · 750 ns · measured 750 ns on AMD EPYC 7763 64-Core Processor, x86_64, "
    lines = [f"c000099 {SUBJECT.format(99)}", facts + "4 cores, 16 GiB"]
    browser.expect("the readout", texts(".readout div"), lines)
    browser.expect("none of it is cut off", WHOLE_READOUT, [True, True])


def fits_a_phone(browser: Browser) -> None:
    browser.call(
        "Emulation.setDeviceMetricsOverride", width=390, height=844, deviceScaleFactor=2, mobile=True
    )
    browser.call("Emulation.setTouchEmulationEnabled", enabled=True)
    legible = "part('.chart text').getBoundingClientRect().height >= 11"
    fits = "[innerWidth, part('#table').scrollWidth <= 390, part('.chart').clientWidth > 340]"
    browser.expect("no scrolling sideways", fits, [390, True, True])
    browser.expect("labels at their full size", legible, True)
    browser.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[browser.place(".marker")])
    browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    browser.expect("a tap reads its commit", texts(".readout code"), ["c000020"])
    browser.expect("and all of it", WHOLE_READOUT, [True, True])


def main() -> None:
    browser = Browser()
    try:
        for test in (
            lists_recent_changes_by_commit,
            goes_back,
            links_to_a_chart,
            searches_globs_and_phrases,
            keeps_the_readout_whole,
            fits_a_phone,
        ):
            browser.open(Path(sys.argv[1]).as_uri())
            test(browser)
    finally:
        browser.close()
    print("the page is as expected")


if __name__ == "__main__":
    main()
