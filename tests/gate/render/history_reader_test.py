"""The page of history: links, Back, ranges, searches and taps.

usage: history_reader_test.py PAGE.html, of history_of_a_team() in html_test.cpp
"""

from reader import Browser, run_tests, texts

SORT = "Sort<unsigned long>/n:29"
COUNT = "part('#count').textContent"
FINDINGS = texts(".finding > div")
CONTROLS = f"[part('#search').value, part('select').value, {COUNT}]"
SUBJECT = "Transpose the right operand on the fly, part {} of many"
WHOLE_READOUT = """{ const readout = part('.readout');
    [readout.scrollWidth <= readout.clientWidth, readout.scrollHeight <= readout.clientHeight] }"""


def show_last(browser: Browser, commits: str) -> None:
    browser.value(
        f"part('select').value = '{commits}'; part('select').dispatchEvent(new Event('change'))"
    )


def lists_recent_changes_by_commit(browser: Browser) -> None:
    late = f"c000080 {SUBJECT.format(80)} · 1970-03-22 · 1 change"
    early = f"c000020 {SUBJECT.format(20)} · 1970-01-21 · 30 changes; within c000018^..c000021"
    browser.expect("the findings", FINDINGS, [late, early])
    show_last(browser, "50")
    browser.expect("those of the last 50", FINDINGS, [late])
    browser.expect("their total", texts("#changes"), ["1 change of time, 0 of counts"])
    browser.expect("their figure", texts(".item td:nth-child(3)") + ".slice(0, 2)", ["-50.0%", ""])
    browser.expect("their lists", texts(".series li") + ".length", 1)


def goes_back(browser: Browser) -> None:
    browser.search("gemm/n:1")
    show_last(browser, "50")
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
    show_last(browser, "50")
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
    phone = {"width": 390, "height": 844, "deviceScaleFactor": 2, "mobile": True}
    browser.call("Emulation.setDeviceMetricsOverride", **phone)
    browser.call("Emulation.setTouchEmulationEnabled", enabled=True)
    legible = "part('.chart text').getBoundingClientRect().height >= 11"
    fits = "[innerWidth, part('#table').scrollWidth <= 390, part('.chart').clientWidth > 340]"
    browser.expect("no scrolling sideways", fits, [390, True, True])
    browser.expect("labels at their full size", legible, True)
    finger = browser.place(".marker")
    browser.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[finger])
    browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    browser.expect("a tap reads its commit", texts(".readout code"), ["c000020"])
    browser.expect("and all of it", WHOLE_READOUT, [True, True])


if __name__ == "__main__":
    run_tests(
        lists_recent_changes_by_commit,
        goes_back,
        links_to_a_chart,
        searches_globs_and_phrases,
        keeps_the_readout_whole,
        fits_a_phone,
    )
