// The man page and the completions, against what --help says.
#include <algorithm>
#include <set>
#include <sstream>

#include "scenarios/support/project.hpp"
#include "text/shell.hpp"

namespace {

using Words = std::set<std::string>;

Words first_words(const std::string& text) {
  Words words;
  for (const std::string& line : flopgate::split(text, '\n')) {
    std::string word;
    if (std::istringstream(line) >> word) words.insert(word);
  }
  return words;
}

struct Helped {
  std::string command;
  Words options;
  Words subcommands;
};

std::vector<Helped> all_commands(const Project& project) {
  std::vector<Helped> commands = {{"flopgate"}};
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::string command = commands[i].command;
    const std::string help = "'" FLOPGATE "'" + command.substr(8) + " --help | sed -nE ";
    commands[i].options =
        first_words(project.shell(help + R"('s/^ {1,10}(-h, *)?(--[a-z-]+).*/\2/p')"));
    const Words subcommands =
        first_words(project.shell(help + R"('/^subcommands:/I,$ s/^  ([a-z]+).*/\1/p')"));
    commands[i].subcommands = subcommands;
    for (const std::string& name : subcommands) commands.push_back({(command + " ").append(name)});
  }
  REQUIRE(commands.size() > 10);
  return commands;
}

// What a shell offers at the end of a line.
Words offered_by(const Project& project, const std::string& shell, const std::string& line) {
  const std::string script = shell == "fish"
                                 ? "fish --no-config -c 'source ../fish; complete -C $argv[1]' "
                                 : R"(bash -c 'source ../bash; read -ra COMP_WORDS <<<"$0"
        [[ $0 != *" " ]] || COMP_WORDS+=(""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _flopgate flopgate "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf "%s\n" "${COMPREPLY[@]}"' )";
  return first_words(project.shell(script + flopgate::shell_word(line)));
}

void expect_completion(const std::string& shell) {
  Project project;
  if (!can_run(shell)) return;
  project.environment["HOME"] = project.outside("home");
  project.commit();
  project.shell("git branch 'm$(x)'; '" FLOPGATE "' --generate " + shell + " > ../" + shell);
  for (const Helped& helped : all_commands(project)) {
    INFO(helped.command);
    CHECK(offered_by(project, shell, helped.command + " --") == helped.options);
    if (helped.subcommands.empty()) continue;
    CHECK(offered_by(project, shell, helped.command + " ") == helped.subcommands);
  }
  CHECK(offered_by(project, shell, "flopgate check --against ") == Words{"base", "stored"});
  CHECK(offered_by(project, shell, "flopgate check --strict --base m") ==
        Words{"main", shell == "bash" ? R"(m\$\(x\))" : "m$(x)"});
}

}  // namespace

TEST_CASE("bash completes every command and option") {
  expect_completion("bash");
}

TEST_CASE("fish completes every command and option") {
  expect_completion("fish");
}

TEST_CASE("zsh is told of every command's options") {
  const Project project;
  if (!can_run("zsh")) return;
  project.shell("'" FLOPGATE "' --generate zsh > ../zsh");
  for (const Helped& helped : all_commands(project)) {
    INFO(helped.command);
    // Its completion system runs only in a terminal, so a function stands in for _arguments.
    const std::string specifications = project.shell(
        R"(zsh -fc '_arguments() { print -rl -- "$@" }; source ../zsh >/dev/null; _flopgate_run)" +
        flopgate::replace_all(helped.command.substr(8), " ", "_") +
        R"(' | sed -nE 's/^\*?(--[a-z-]+).*/\1/p')");
    CHECK(first_words(specifications) == helped.options);
  }
}

TEST_CASE("the man page is sound, and has every command with its options") {
  const Project project;
  if (!can_run("groff")) return;
  project.shell("'" FLOPGATE "' --generate man > ../man");
  CHECK(project.shell("groff -man -ww -z ../man 2>&1").empty());
  const std::string page = project.shell("groff -man -Tascii -P-cbou ../man");
  for (const Helped& helped : all_commands(project)) {
    const std::size_t start =
        page.find(helped.command == "flopgate" ? "DESCRIPTION" : "\n   " + helped.command + "\n");
    INFO(helped.command);
    REQUIRE(start != std::string::npos);
    const std::string section = page.substr(start, page.find("\n   flopgate ", start + 1) - start);
    for (const std::string& option : helped.options) {
      if (option != "--help") CHECK_THAT(section, has(option));
    }
  }
}

TEST_CASE("a mistyped subcommand is answered with the nearest") {
  const Project project;
  CHECK_THAT(project.flopgate({"hook", "instal"}).exits(2).err, has("the nearest is 'install'"));
  CHECK_THAT(project.flopgate({"hook"}).exits(2).err, has("install, uninstall, run"));
  CHECK_THAT(project.flopgate({"hook", "install", "--x"}).exits(2).err,
             has("flopgate hook install --help"));
}
