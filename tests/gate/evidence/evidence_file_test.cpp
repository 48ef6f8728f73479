#include "gate/support/scripted.hpp"

using namespace flopgate;

namespace {

// Noisy, odd and broken benchmarks, with counters, baselines and a permission.
Evidence random_evidence(Random& random) {
  const auto lines = [&](double slowdown) {
    std::string text = "odd\x01\xff;ms=1;label=\xfe;counter.c=nan\nbroken;error=no\n";
    for (const char* name : {"a;ms=", "b;cpu_ms=", "c;cpu_ms="}) {
      text += fmt::format("{}{};noise=0.03;flops={};counter.c={}\n", name,
                          random.chance(0.5) ? 1 : slowdown, random.between(1, 2),
                          random.between(0, 2));
    }
    return text;
  };
  ScriptedProject project;
  project.start(lines(1),
                "allow_errors = 'no'\r\n[[rule]]\nmatch = '?'\n\tcounters.c.direction = 'lower'");
  project.accept({"--slower", "a*", "--by", "7.5%", "--reason", "why"});
  project.cases(lines(1 + random.between(0, 20) / 100.0));
  return project.gather();
}

}  // namespace

TEST_CASE("evidence that is saved and read back gives the same report, to the digit") {
  Random random(3);
  for (int round = 0; round < 15; ++round) {
    const Evidence evidence = random_evidence(random);
    const std::string json = evidence_json(evidence);
    REQUIRE((is_utf8(json) && parse_json(json)["schema"] == 1));
    const Evidence read =
        parse_evidence("\xef\xbb\xbf" + replace_all(json, "\n", "\r\n"), "e.json");
    REQUIRE(evidence_json(read) == json);
    REQUIRE(render_json(judge(read)) == render_json(judge(evidence)));
  }
}

TEST_CASE("under another tolerance, samples that do not suffice are inconclusive") {
  ScriptedProject project;
  project.start("op;ms=1", "[[rule]]\nmatch = '*'\ntolerance = '50%'");
  project.cases("op;ms=1.3");
  const Evidence cleared = project.gather();
  CHECK(answer_of(judge(with_policies(cleared, 0.4))).status_of("op") == "same");
  CHECK(answer_of(judge(with_policies(cleared, 0.02))).exits(0).status_of("op") == "inconclusive");

  project.cases("op;ms=1.6");
  const Evidence failed = project.gather();
  CHECK(answer_of(judge(with_policies(failed, 0.02))).status_of("op") == "worse");
  CHECK(answer_of(judge(with_policies(failed, 0.7))).status_of("op") == "same");
}

TEST_CASE("evidence that is newer, cut off or something else is refused by name") {
  Random random(4);
  const std::string json = evidence_json(random_evidence(random));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {replace_all(json, "\"schema\":1", "\"schema\":2"), "upgrade flopgate"},
      {json.substr(0, json.size() / 2), "cut off"},
      {R"({"schema": 1, "checks": []})", "check --evidence"},
      {replace_all(json, "\"samples\"", "\"simples\""), "benchmarks[0].samples must be there"},
      {replace_all(json, "\"real_nanoseconds\":", "\"real_nanoseconds\":-"), "impossible"}};
  for (const auto& [text, cause] : cases) {
    CHECK_THROWS_WITH(parse_evidence(text, "e.json"), has("e.json: ") && has(cause));
  }
}

TEST_CASE("damaged evidence is refused or judged") {
  Random random(5);
  const std::string json = evidence_json(random_evidence(random));
  int refused = 0;
  constexpr int kRounds = 60;
  for (int round = 0; round < kRounds; ++round) {
    std::string damaged = json;
    damaged.replace(random.between(0, static_cast<int>(json.size()) - 1), random.between(0, 2),
                    random.text("09-e\"[", 2));
    try {
      const Report report = judge(parse_evidence(damaged, "e.json"));
      REQUIRE(!render_markdown(report).empty());
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < kRounds));
}
