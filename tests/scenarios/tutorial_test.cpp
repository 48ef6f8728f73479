// The manual: its tutorial, its links and the messages that it explains.
#include <regex>

#include "scenarios/support/project.hpp"

namespace {

std::vector<fs::path> pages_of_the_manual() {
  std::vector<fs::path> pages = {SOURCE_TREE "/README.md", SOURCE_TREE "/CONTRIBUTING.md"};
  for (const fs::path& page : fs::directory_iterator(SOURCE_TREE "/docs")) {
    if (page.extension() == ".md") pages.push_back(page);
  }
  return pages;
}

bool has_heading(const fs::path& page, const std::string& anchor) {
  return std::ranges::any_of(flopgate::split(flopgate::read_file(page), '\n'), [&](auto line) {
    if (!line.starts_with('#')) return false;
    std::erase_if(line, [](unsigned char c) { return !std::isalnum(c) && c != ' ' && c != '-'; });
    return flopgate::replace_all(flopgate::lower_case(flopgate::trim(line)), " ", "-") == anchor;
  });
}

}  // namespace

TEST_CASE("the tutorial runs as it is written") {
  ProfiledProject project;
  project.environment["PATH"].insert(0, fs::path(FLOPGATE).parent_path().string() + ":");
  std::string script = "exec 2>&1\n";
  bool is_script = false;
  for (const std::string& line :
       flopgate::split(flopgate::read_file(SOURCE_TREE "/docs/tutorial.md"), '\n')) {
    if (line.starts_with("```")) {
      is_script = line == "```sh";
    } else if (is_script) {
      script += flopgate::replace_all(line, "# fails", "&& exit 9 || test $? = 1") + "\n";
    }
  }
  CHECK_THAT(project.shell(script),
             has("has_nan") && has("dot.cpp:2") && has("checks its input") && has("Check for NaN"));
  CHECK_THAT(project.read("report.html"), has("has_nan"));
}

TEST_CASE("every link in the manual leads to a file and a heading") {
  const std::regex link(R"(\]\(([^):#]*)#?([^):]*)\))");
  for (const fs::path& page : pages_of_the_manual()) {
    const std::string text = flopgate::read_file(page);
    for (std::sregex_iterator found(text.begin(), text.end(), link), end; found != end; ++found) {
      INFO(page << ": " << found->str());
      const fs::path target = found->length(1) == 0 ? page : page.parent_path() / found->str(1);
      REQUIRE(fs::exists(target));
      if (found->length(2) > 0) CHECK(has_heading(target, found->str(2)));
    }
  }
}

TEST_CASE("the messages that the manual explains are in the program") {
  const std::string program = flopgate::read_file(FLOPGATE);
  const std::string page = flopgate::read_file(SOURCE_TREE "/docs/troubleshooting.md");
  const std::regex message("\n\\| `([^`]+)`");
  int messages = 0;
  for (std::sregex_iterator found(page.begin(), page.end(), message), end; found != end; ++found) {
    INFO(found->str(1));
    // That one is git's own.
    CHECK((found->str(1) == "dubious ownership" || flopgate::contains(program, found->str(1))));
    ++messages;
  }
  CHECK(messages > 10);
}
