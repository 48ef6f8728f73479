#include "config/config.hpp"

#include "config/changes.hpp"
#include "config/rules.hpp"
#include "support/catch.hpp"

using namespace flopgate;

TEST_CASE("a bad config is refused with its file, line and key") {
  const std::string suite = "[[suite]]\nname = 'a'\nexecutable = 'x'\n";
  const std::string rule = "[[rule]]\nmatch = '*'\n";
  std::string deep_key = "a";
  for (int i = 0; i < 200'000; ++i) deep_key += ".a";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n[Time]", "f:2: unknown key 'Time'; the nearest valid one is 'time'"},
      {"[build]\ncommand = 'x'", "f:2: unknown key 'command'; the nearest valid one is 'commands'"},
      {"[time]\ntolerance = 5", "f:2: tolerance: \"5\" is not a percentage"},
      {"[time]\ntolerance = 5%", "tolerance = 5%"},
      {"[time]\nbudget = '0s'", "f:2: budget: it must be more than zero"},
      {"[drift]\nfail = 'yes'", "none of when-adding, always, never"},
      {"[drift]\nreference = 'v1'", "f:2: reference: it is kept in baselines/"},
      {"[suite]\nname = 'a'", "f:1: suite: expected [[suite]]"},
      {"\n[[suite]]\nexecutable = 'x'", "f:2: name: this key is missing"},
      {suite + suite, "f:5: name: two suites have this name"},
      {suite + "exclude = [1]", "f:4: exclude: expected a list of strings"},
      {suite + rule + "suite = 'b'", "f:6: suite: no suite is called 'b'"},
      {rule + "flops = '2*'", "f:3: flops: expected a number"},
      {rule + "advisory = 'yes'", "f:3: advisory: expected true or false"},
      {rule + "method = 'fast'", "none of auto, shared-core, alternating"},
      {rule + "counters.x.tolerance = '1%'", "direction: say which way is good"},
      {rule + "executed = 1.1", "f:3: executed: expected the least and the most"},
      {rule + "executed = [1.1, 1]", "such as [1.0, 1.1]"},
      {rule + "executed = [nan, 1]", "such as [1.0, 1.1]"},
      {rule + "executed = ['100%', '110%']", "such as [1.0, 1.1]"},
      {rule + "flops_rate = 'a'\nflops_counter = 'b'", "not both"},
      {std::string("\xff\xfe[\0t\0", 6), "save it as UTF-8"},
      {deep_key + " = 1", "limit of 1000 dots"}};
  for (const auto& bad : cases) CHECK_THROWS_WITH(parse_config(bad.first, "f"), has(bad.second));
}

TEST_CASE("later rules override earlier ones key by key") {
  const Config config = parse_config(R"(
    time.tolerance = "7%"
    rule = [{ match = "gemm/*", tolerance = "3%", flops = "1", advisory = true },
            { match = "*/big", tolerance = "9%" },
            { match = "*", suite = "other", advisory = false }])",
                                     "f");
  CHECK(policy_for(config, {"a", "conv"}).tolerance == Approx(0.07));
  CHECK(policy_for(config, {"a", "gemm/f32/small"}).tolerance == Approx(0.03));
  CHECK(policy_for(config, {"a", "gemm/f32/big"}).tolerance == Approx(0.09));
  CHECK(policy_for(config, {"a", "gemm/f32/big"}).advisory);
  CHECK(!policy_for(config, {"other", "gemm/f32/big"}).advisory);
  CHECK(description_for(config, {"a", "gemm/f32/big"}).flops);
}

TEST_CASE("moving a rule changes policy and editing a formula does not") {
  const std::string a = "[[rule]]\nmatch = 'a*'\ntolerance = '1%'\n";
  const std::string b = "[[rule]]\nmatch = '*'\ntolerance = '9%'\n";
  const auto changes = [](const std::string& base, const std::string& head) {
    return policy_changes(parse_config(base, "f"), parse_config(head, "f"));
  };
  CHECK(changes(a + b, a + b + "flops = '2'").empty());
  CHECK(changes(a + b, b + a).at(0).setting == "order of rules");
  const SettingChange added = changes(a, a + b).at(0);
  CHECK(added.setting + "|" + added.base + "|" + added.head == "rule *: tolerance||9%");
}
