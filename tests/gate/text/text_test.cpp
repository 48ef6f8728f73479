#include "os/process.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "text/quantity.hpp"
#include "text/shell.hpp"
#include "text/strings.hpp"
#include "text/toml_table.hpp"

using namespace flopgate;

TEST_CASE("quantities are read as people type them") {
  for (const char* text : {"5%", "5 %", " 5.0% ", "+5%", "5\u00a0%"}) {
    CHECK(parse_percent(text) == Approx(0.05));
  }
  CHECK(parse_percent("250%") == Approx(2.5));
  CHECK(parse_nanoseconds("0.5 NS") == Approx(0.5));
  CHECK(parse_nanoseconds("2min") == Approx(120e9));
  CHECK(parse_bytes("1.5 GB") == 1'500'000'000);
  for (const char* text : {"5", "0.05", "-5%", "%", "", "nan%", "inf%", "5%%", "1e999%"}) {
    CHECK_THROWS_WITH(parse_percent(text), has("percentage"));
  }
  CHECK_THROWS_WITH(parse_percent("2,5%"), has("with a point"));
}

TEST_CASE("any bytes become printable text that TOML carries unchanged") {
  CHECK(printable("größe\x1b\n\xff\xc2\x9b") == "größe\\x1b\\x0a\\xff\\xc2\\x9b");
  Random random(3);
  for (int i = 0; i < 2000; ++i) {
    const std::string text =
        printable(random.text("a\"'\\ #\n\x7f\xc3\xa9\xed\xa0\x80\xf0\x9f", 9));
    REQUIRE(printable(text) == text);
    REQUIRE(TomlTable::parse("key = " + toml_string(text), "f").text("key") == text);
  }
}

TEST_CASE("the shell gets a placeholder's value back whatever the quotes around it") {
  Random random(4);
  for (int i = 0; i < 60; ++i) {
    const std::string value = "/" + random.text("a '\"$`\\,;*(){}é", 8);
    const std::string command = expand_in_shell(
        R"sh(p=x; printf '%s|' {p} "<{p}>" '<{p}>' "it's {p}" \"{p} "$(printf %s {p})" ${p} {q})sh",
        {{"{p}", value}});
    CAPTURE(command);
    CHECK(run({{"sh", "-c", command}}).out ==
          fmt::format("{0}|<{0}>|<{0}>|it's {0}|\"{0}|{0}|x|{{q}}|", value));
  }
}

TEST_CASE("the end of a log is its last lines, cut to length") {
  CHECK(last_lines("a\r\nb\r\nc\r\n\n", 2) == "b\nc");
  CHECK(last_lines(std::string(5000, 'x'), 2).size() == 303);
  CHECK(last_lines("", 2).empty());
}
