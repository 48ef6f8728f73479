"""The page of a report: narrow windows, the keyboard, and what stays in sight.

usage: report_reader_test.py PAGE.html, of report_with_long_names() in html_test.cpp
"""

from reader import Browser, run_tests, texts

NAME = "attention/batch:16/heads:32/seq:131072/head_dim:128/window:4096/manual_time"
FOCUS = "document.activeElement"

# What lies partly outside the window, or is not drawn at all.
HIDDEN = """[...document.querySelectorAll('[data-title=Change]:not(:empty), .command, .copy')]
    .filter((element) => {
        const box = element.getBoundingClientRect();
        return box.width === 0 || box.left < 0 || box.right > document.documentElement.clientWidth;
    }).map((element) => element.textContent)"""

# The numbers, in the first names and commands, that stand on two lines.
BROKEN_NUMBERS = """[...document.querySelectorAll('.name code, .command')].slice(0, 8)
    .flatMap((code) => [...code.childNodes].filter((node) => node instanceof Text))
    .flatMap((node) => [...node.data.matchAll(/\\d+/g)].filter((number) => {
        const range = new Range();
        range.setStart(node, number.index);
        range.setEnd(node, number.index + number[0].length);
        return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1;
    }).map(String))"""


def shows_the_change_and_the_command(browser: Browser) -> None:
    for width, layout in ((390, "flex"), (700, "flex"), (1024, "table-row"), (1400, "table-row")):
        browser.resize(width)
        browser.expect(f"a row at {width}", "getComputedStyle(part('.item')).display", layout)
        browser.expect(f"hidden at {width}", HIDDEN, [])
    browser.resize(1024)
    browser.search("huge")
    browser.expect("counts of 39 digits", texts("#count"), ["1 of 251 checks"])
    browser.expect("hide nothing either", HIDDEN, [])


def breaks_no_name_inside_a_number(browser: Browser) -> None:
    for width in (390, 397, 404, 411, 1024, 1031, 1038):
        browser.resize(width)
        browser.expect("a name that wraps", "part('.name code').getClientRects().length > 1", True)
        browser.expect(f"broken numbers at {width}", BROKEN_NUMBERS, [])


def copies_a_command_by_keyboard(browser: Browser) -> None:
    browser.value("[...document.querySelectorAll('th button')].pop().focus()")
    browser.press("Tab")
    browser.expect("the next stop", f"{FOCUS}.textContent", "Copy")
    browser.press("Enter")
    browser.expect("its answer", f"{FOCUS}.textContent", "Copied")
    browser.value("part('#search').focus()")
    browser.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    browser.expect("what is pasted", "part('#search').value", f"flopgate check --filter {NAME}")


def moves_the_focus_to_the_new_rows(browser: Browser) -> None:
    for first in (100, 200):
        browser.value("part('#more').focus()")
        browser.press("Enter")
        place = f"[...document.querySelectorAll('.item')].indexOf({FOCUS})"
        browser.expect("the row with the focus", place, first)
    browser.expect("no more", "part('#more').hidden", True)


def keeps_the_titles_in_sight(browser: Browser) -> None:
    browser.resize(1024)
    browser.value("scrollTo(0, 2000)")
    on_top = "[scrollY, document.elementFromPoint(40, 15).closest('th')?.textContent]"
    browser.expect("the top of the window", on_top, [2000, "Status"])


def states_the_confidence(browser: Browser) -> None:
    browser.expect("the legend", "part('main').innerText.includes('has 99% confidence')", True)


if __name__ == "__main__":
    run_tests(
        shows_the_change_and_the_command,
        breaks_no_name_inside_a_number,
        copies_a_command_by_keyboard,
        moves_the_focus_to_the_new_rows,
        keeps_the_titles_in_sight,
        states_the_confidence,
    )
