// What the first release offered and wrote, as tests/released/ holds it, keeps working.
#include "scenarios/support/recorded.hpp"

namespace {

const fs::path kReleased = SOURCE_TREE "/tests/released";

std::string released(const std::string& file) {
  return flopgate::read_file(kReleased / file);
}

// Later releases may add fields, and spell a number otherwise.
void require_all_of(const Json::Value& old, const Json::Value& now, const std::string& path = "") {
  INFO(path);
  if (old.isObject()) {
    for (const std::string& key : old.getMemberNames()) {
      REQUIRE(now.isMember(key));
      require_all_of(old[key], now[key], fmt::format("{}.{}", path, key));
    }
  } else if (old.isArray()) {
    REQUIRE(now.size() == old.size());
    for (unsigned i = 0; i < old.size(); ++i)
      require_all_of(old[i], now[i], fmt::format("{}[{}]", path, i));
  } else if (old.isNumeric()) {
    REQUIRE(now.asDouble() == Approx(old.asDouble()).epsilon(1e-14));
  } else {
    REQUIRE(now == old);
  }
}

// Commits with fixed ids, which the released files name.
class ReleasedProject : public Project {
 public:
  ReleasedProject() {
    shell("git fast-import --quiet < '" + (kReleased / "repository.txt").string() +
          "'; git reset -q --hard");
  }
};

}  // namespace

TEST_CASE("every released command has its released flags") {
  const Project project;
  for (const std::string& line : flopgate::split(released("flags.txt"), '\n')) {
    Strings words = flopgate::split(line.substr(0, line.find(':')), ' ');
    words.emplace_back("--help");
    const std::string help = flopgate::replace_all(project.flopgate(words).exits(0).out, ",", " ");
    for (const std::string& flag :
         flopgate::split(flopgate::trim(line.substr(line.find(':') + 1)), ' ')) {
      CHECK_THAT(help, has(flag + " "));
    }
  }
}

TEST_CASE("the Action has its released inputs and outputs") {
  const std::string action = flopgate::read_file(SOURCE_TREE "/action.yml");
  for (const std::string& line : flopgate::split(released("action.txt"), '\n')) {
    const Strings words = flopgate::split(line, ' ');
    const std::string rest = action.substr(action.find("\n" + words[0] + ":"));
    CHECK_THAT(rest.substr(0, rest.find("\n\n")), has("\n  " + words[1] + ":"));
  }
}

TEST_CASE("a config with every released key is read") {
  const Project project;
  project.write("a.json", result_file(1));
  const Answer answer =
      project.judge("compare", {"a.json", "a.json", "--config", kReleased / "every_key.toml"});
  CHECK(answer.exits(0).find("gemm")["tolerance"].asDouble() == Approx(0.03));
}

TEST_CASE("a released report is read, and written again with every field") {
  const Project project;
  const std::string file = GENERATE("report.json", "shard.json");
  const Json::Value old = parse_json(released(file));
  const Json::Value now = project.judge("report", {kReleased / file}).report;
  require_all_of(old["checks"], now["checks"]);
  if (file == "report.json") require_all_of(old, now);
}

TEST_CASE_METHOD(ReleasedProject,
                 "released notes and models give the released history and counts") {
  require_all_of(parse_json(released("history.json")), json_of(*this, {"history"}));
  require_all_of(parse_json(released("flops.json")),
                 json_of(*this, {"flops", "--model", "model.toml", "--seq", "64"}));
}

TEST_CASE_METHOD(ReleasedProject,
                 "released baselines give the released report, and accept rewrites none") {
  environment["BENCH"] = SCRIPTED_BENCH;
  CHECK_THAT(accept({"--base", "HEAD~1"}).exits(0).out, has("up to date"));
  cases("op;ms=3;flops=9;counter.c=2\nnew;ms=1");
  Json::Value old = parse_json(released("report.json"));
  for (Json::Value& check : old["checks"]) {
    for (const char* measured :
         {"seconds", "base", "head", "ratio", "ratio_before", "interval", "samples"}) {
      const Json::Value value = check.get(measured, {});
      if (value.isNumeric() || value.isArray()) check.removeMember(measured);
    }
  }
  require_all_of(old, check({"--base", "HEAD~1"}).exits(1).report);
}
