#include "scenarios/support/project.hpp"

#include "text/glob.hpp"

namespace {

// What a hook, a CI job or a proxy would tell flopgate about the machine that runs the tests.
bool describes_surroundings(const std::string& variable) {
  for (const char* prefix :
       {"GIT", "GH_", "CI_", "FORGEJO_", "RUNNER_", "ACTIONS_", "PRE_COMMIT"}) {
    if (variable.starts_with(prefix)) return true;
  }
  return variable == "CI" ||
         flopgate::any_glob_matches({"*TOKEN*", "*SECRET*", "*_KEY*", "*PASSWORD*"}, variable) ||
         flopgate::lower_case(variable).ends_with("_proxy");
}

}  // namespace

Project::Project(const std::string& name) : environment(flopgate::current_environment()) {
  root = outside(name);
  fs::create_directories(root);
  std::erase_if(environment, [](const auto& entry) { return describes_surroundings(entry.first); });
  environment["XDG_CACHE_HOME"] = outside(name + " cache");
  environment["FLOPGATE_PROFILE"] = "0";
  environment["GIT_CONFIG_NOSYSTEM"] = "1";
  environment["GIT_CONFIG_GLOBAL"] = outside("gitconfig");
  environment["GIT_CEILING_DIRECTORIES"] = folder_.path().parent_path();
  flopgate::write_file(outside("gitconfig"),
                       "[user]\nname = test\nemail = test@example.invalid\n"
                       "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n");
  shell("git init -q");
}

void Project::write(const std::string& path, const std::string& text) const {
  flopgate::write_file(root / path, text);
}

std::string Project::read(const std::string& path) const {
  return flopgate::read_file(root / path);
}

std::string Project::shell(const std::string& script) const {
  const flopgate::Finished finished = flopgate::run({{"sh", "-ec", script}, root, environment});
  INFO(script << "\n" << finished.out << finished.err);
  REQUIRE(finished.ok());
  return finished.out;
}

void Project::commit() const {
  shell("git add -A; git commit -q --allow-empty -m change");
}

std::string Project::id(const std::string& revision) const {
  return std::string(flopgate::trim(shell("git rev-parse " + revision)));
}

void Project::configure(const std::string& more) const {
  write("flopgate.toml", kCopyBench + kMainSuite + more + "\n");
}

void Project::start(const std::string& lines, const std::string& more) const {
  configure(more);
  cases(lines);
  commit();
  shell("git checkout -q -b change");
}

void Project::merge() const {
  commit();
  shell("git branch -f main HEAD");
}

flopgate::Command Project::command(const Strings& arguments) const {
  flopgate::Command made{{FLOPGATE}, root, environment};
  made.arguments.insert(made.arguments.end(), arguments.begin(), arguments.end());
  return made;
}

Answer Project::flopgate(const Strings& arguments) const {
  const flopgate::Finished finished = flopgate::run(command(arguments));
  return {finished.exit_status, finished.out, finished.err};
}

Answer Project::judge(const std::string& name, Strings arguments) const {
  const fs::path json = outside("report.json");
  const fs::path markdown = outside("report.md");
  fs::remove(json);
  fs::remove(markdown);
  arguments.insert(arguments.begin(), {name, "--json", json, "--markdown", markdown});
  Answer answer = flopgate(arguments);
  INFO(answer.out << answer.err);
  answer.report = parse_json(flopgate::read_file(json));
  answer.markdown = flopgate::read_file(markdown);
  REQUIRE_THAT(answer.markdown, has("flopgate: " + answer.report["verdict"].asString()));
  return answer;
}

Answer Project::accept(Strings arguments) const {
  arguments.insert(arguments.begin(), "accept");
  return flopgate(arguments);
}
