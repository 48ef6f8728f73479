#include "flops/formula/formula.hpp"

#include <fmt/format.h>

#include "os/process.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "text/pattern.hpp"

using namespace flopgate;

namespace {

std::string value_of(const std::string& formula, const Variables& variables = {}) {
  return Formula(formula).evaluate(variables).digits();
}

std::string random_expression(Random& random, int depth) {
  if (depth == 0 || random.chance(0.2)) return std::to_string(random.between(0, 9));
  const std::string text = random_expression(random, depth - 1) + " " +
                           "+-*"[random.between(0, 2)] + " " + random_expression(random, depth - 1);
  return random.chance(0.4) ? (random.chance(0.3) ? "-(" : "(") + text + ")" : text;
}

}  // namespace

TEST_CASE("precedence agrees with the shell's arithmetic") {
  Random random(5);
  std::string script;
  std::string values;
  for (int i = 0; i < 500; ++i) {
    const std::string expression = "100000000000000000 + " + random_expression(random, 4);
    script += "echo $((" + expression + "))\n";
    values += value_of(expression) + "\n";
  }
  CHECK(run({{"sh", "-c", script}}).out == values);
}

TEST_CASE("formulas are exact") {
  CHECK(value_of("2*n^3", {{"n", "1024"}}) == "2147483648");
  CHECK(value_of("n**2 + 1", {{"n", "100000000000000000000"}}) ==
        "10000000000000000000000000000000000000001");
  CHECK(value_of("1/3 * 3 + 0.1*10 + 2.5e-1*4") == "3");
  CHECK(value_of("2/3*n^3 + n/3", {{"n", "010"}}) == "670");
  CHECK(value_of("2^3^2 + -2^2 + 4*2^-2 + 12/2/3") == "511");
  CHECK(value_of("e-1 + 1e+2", {{"e", "3"}}) == "102");
}

TEST_CASE("formulas have rounding, extremes and masks") {
  CHECK(value_of("ceil_div(7, 2)*1000 + floor_div(7, 2)*100 + min(3, 1, 2)*10 + max(1, 2)") ==
        "4312");
  CHECK(value_of("-floor_div(-7, 2)*10 - ceil_div(-7, 2)") == "43");
  CHECK(value_of("log2(1024)*100 + ceil_log2(1025)") == "1011");
  CHECK(value_of("full_pairs(3) + full_pairs(4, 10)") == "49");
  CHECK(value_of("2*(8+16)*causal_pairs(4, 10)") == "1632");
  CHECK(value_of("window_pairs(2048, 512)") == "917760");
  CHECK(value_of("window_pairs(1, 2048, 512)") == "512");
  CHECK(value_of("chunked_pairs(10, 4)") == "23");
  CHECK(value_of("packed_pairs(3, 5)") == "21");
}

TEST_CASE("a bad formula says what is wrong") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "column 1"},
      {"2 * (3", "')' at column 7"},
      {"2 3", "an operator at column 3"},
      {"2n", "'*' before any variable"},
      {"ceildiv(1, 2)", "the nearest is 'ceil_div'"},
      {"min(1)", "at least 2 arguments"},
      {"log2(1, 2)", "at most 1 argument"},
      {"q", "unknown variable 'q'; this benchmark has n, type"},
      {"type", "\"f32\", which is no number"},
      {"n/2", "3/2, is no whole number"},
      {"n - 4", "negative"},
      {"1/(n - 3)", "division by zero"},
      {"2^0.5", "exponent"},
      {"window_pairs(8, 0)", "at least 1"},
      {"9^9^9", "limit of 4096 bits"},
      {std::string(1000, '(') + "1", "nested deeper"},
      {std::string(5000, '1'), "limit of 4096 characters"}};
  for (const auto& bad : cases) {
    CHECK_THROWS_WITH(value_of(bad.first, {{"n", "3"}, {"type", "f32"}}), has(bad.second));
  }
}

TEST_CASE("variables come from a name's segments and from named groups") {
  CHECK(name_arguments("ns::op<8>/16/m:64/f32/32/threads:2") ==
        Variables{{"arg0", "16"}, {"arg1", "32"}, {"m", "64"}, {"threads", "2"}});
  const Pattern captures(R"((a|b)\([(x](?:y)(?<m>\d+)x(?P<n>\d+)(?<k>z)?)");
  CHECK(captures.find("b((y12x34") == Variables{{"m", "12"}, {"n", "34"}});
  CHECK(captures.find("other").empty());
  CHECK_THROWS_WITH(Pattern("(\\d+)"), has("no named group"));
  CHECK_THROWS_WITH(Pattern("(?<m>\\d+"), has("bad regular expression"));
}
