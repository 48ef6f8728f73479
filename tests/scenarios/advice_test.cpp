// The command that a report offers for a failure, pasted into a shell, makes the check pass.
#include "scenarios/support/project.hpp"

namespace {

// Takes each offer to accept from the terminal's text, as a user would.
void paste_offers(const Project& project, const Answer& answer) {
  const std::string offer = "commit the result of: flopgate ";
  std::string script;
  for (const std::string& line : flopgate::split(answer.out, '\n')) {
    const std::size_t at = line.find(offer);
    if (at != std::string::npos)
      script += "'" FLOPGATE "' " +
                flopgate::replace_all(line.substr(at + offer.size()), "WHY", "meant") + "\n";
  }
  INFO(answer.out);
  REQUIRE(!script.empty());
  project.shell(script);
}

}  // namespace

TEST_CASE("a counter that moves from, to or across zero can be accepted") {
  const auto [direction, base, head] =
      GENERATE(table<std::string, std::string, std::string>({{"lower", "0", "5"},
                                                             {"higher", "5", "0"},
                                                             {"either", "0", "-0.001"},
                                                             {"higher", "-10", "-30"}}));
  CAPTURE(direction, base, head);
  const Project project;
  project.start("op;ms=1;counter.c=" + base,
                "[[rule]]\nmatch = '*'\ncounters.c.direction = '" + direction + "'");
  project.cases("op;ms=1;counter.c=" + head);
  paste_offers(project, project.check().exits(1));
  CHECK(project.check({"--strict"}).exits(0).status_of("op", "counter") == "accepted");

  project.cases("op;ms=1;counter.c=" + std::string(direction == "lower" ? "99" : "-99"));
  project.check().exits(1);
}

TEST_CASE("a benchmark can be accepted whatever its name") {
  const std::string name = GENERATE("a##[error]b", "-x", "[a,b]", "::warning::it's $HOME\x01");
  CAPTURE(name);
  const Project project;
  project.start(name + ";ms=1");
  project.cases(name + ";ms=2");
  paste_offers(project, project.check().exits(1));
  project.check().exits(0);
}

TEST_CASE("every kind of failure at once can be accepted") {
  const Project project;
  const std::string rules = "[[rule]]\nmatch = 'op*'\nflops = '8'\n";
  project.start("op;ms=1;flops=8;counter.c=1\nclaims;ms=1;flops=5\ngone;ms=1",
                rules + "counters.c.direction = 'lower'");
  project.accept({"--reference", "main", "--timings"}).exits(0);
  project.merge();
  project.configure(flopgate::replace_all(rules, "8", "9"));
  project.cases("op;ms=2;flops=9\nclaims;ms=1");
  const Strings options =
      GENERATE(Strings{"--strict"}, Strings{"--against", "stored", "--suite", "main"});
  paste_offers(project, project.check(options).exits(1));
  project.check(options).exits(0);
}

TEST_CASE("a change that replaces every benchmark is told to give an alias, not to accept") {
  const Project project;
  project.start("old;ms=1");
  project.cases("new;ms=1");
  CHECK_THAT(project.check().exits(1).out, has("alias") && !has("flopgate accept"));
}
