#include "gate/support/scripted.hpp"
#include "judge/checks.hpp"

using namespace flopgate;

TEST_CASE("one command accepts a family, with room for its worst") {
  ScriptedProject project;
  project.start("gemm/1;ms=1\ngemm/2;ms=1\nSort<int>;ms=1\nSort<long>;ms=1\nalone;ms=1");
  project.cases("gemm/1;ms=1.2\ngemm/2;ms=1.5\nSort<int>;ms=2\nSort<long>;ms=2\nalone;ms=2");
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("gemm/1")["next"][1]["command"] ==
        "flopgate accept --slower 'gemm/*' --by 58% --reason 'WHY'");
  CHECK_THAT(answer.out, has("--slower 'Sort<*'") && !has("'alone/*'"));
}

TEST_CASE("a permission that matches nothing is reported, until it is merged") {
  ScriptedProject project;
  project.start("op;ms=1");
  project.accept({"--slower", "gone/*", "--by", "10%", "--reason", "safer"});
  CHECK_THAT(project.check().exits(0).markdown, has("permission for gone/* (safer) matches no"));
  project.merge();
  CHECK_THAT(project.check().exits(0).markdown, !has("permission"));
}

TEST_CASE("other sizes of a family are no rename") {
  ScriptedProject project;
  project.start("gemm/64;ms=1\nother;ms=1");
  project.cases("gemm/128;ms=8\nother;ms=1");
  CHECK_THAT(project.check().exits(1).out, !has("alias"));
  project.accept();
  project.check().exits(0);
}

TEST_CASE("a name that gains or loses an argument is a rename") {
  const std::string name = GENERATE("sum/8/threads:1", "sum/f32/8", "sum");
  ScriptedProject project;
  project.start("sum/8;ms=1\ngemm/64;ms=1");
  project.cases(name + ";ms=2\nmatmul/64;ms=1");
  CHECK_THAT(project.check().exits(1).find("sum/8")["detail"].asString(), has("become " + name));
}

TEST_CASE("the aliases that a report offers pair every renamed benchmark with its own") {
  const std::vector<std::pair<std::string, std::string>> renames = {
      {"BM_Sum", "BM_SumOfRow"}, {"gemm", "sgemm"},          {"Sort<int*>", "Sort<long*>"},
      {"softmax", "soft_max"},   {"transpose", "Transpose"}, {"it's", "it's \"new\""}};
  Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    Strings base = {"kept;ms=1"};
    Strings head = base;
    std::map<std::string, std::string> former;
    for (const auto& [from, to] : renames) {
      for (const std::string size : {"8", "64"}) {
        if (random.chance(0.4)) continue;
        const std::string name = fmt::format("{}/{}{}", to, random.chance(0.2) ? "n:" : "", size);
        base.push_back(fmt::format("{}/{};ms=1", from, size));
        head.insert(head.begin() + random.between(0, static_cast<int>(head.size())),
                    name + ";ms=1");
        former[name] = fmt::format("{}/{}", from, size);
      }
    }
    ScriptedProject project;
    project.start(join(base, "\n"));
    project.cases(join(head, "\n"));
    const Evidence evidence = project.gather();
    std::string rules;
    for (const Rename& rename : likely_renames(evidence.benchmarks)) {
      rules += "[[rule]]\nmatch = " + toml_string(rename.match) +
               "\nalias = " + toml_string(rename.alias) + "\n";
    }
    project.configure(rules);
    const Answer answer = project.check();
    for (const auto& [name, old] : former) {
      REQUIRE(answer.find(name)["detail"] == "renamed from " + old + "/manual_time");
    }
  }
}

TEST_CASE("a note that needs no action stays out of the comment, unless there is an error") {
  Report report{.notes = {kForInformation + "submodule docs was left empty", "fix this"}};
  CHECK_THAT(render_markdown(report), has("fix this") && !has("submodule"));
  CHECK_THAT(render_terminal(report, {}), has("submodule"));
  report.errors = {"the head does not build"};
  CHECK_THAT(render_markdown(report), has("submodule"));
}
