// Which compiler made a benchmark program.
#include "history/toolchain.hpp"

#include <cctype>

#include "layout/elf.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

// Every compiler signs its objects in .comment. The C runtime's are GCC's, whoever made the rest.
std::set<std::string> signatures_in(const fs::path& program) {
  std::set<std::string> all;
  try {
    const std::string bytes = read_file(program);
    const ElfFile elf(bytes);
    for (const ElfSection& section : elf.sections) {
      if (section.name != ".comment") continue;
      for (const std::string& line :
           split(elf.bytes_at(section.sh_offset, section.sh_size), '\0')) {
        const bool is_linker = any_glob_matches({"Linker:*", "mold *"}, line);
        if (!line.empty() && !is_linker) all.insert(printable(line));
      }
    }
  } catch (const Error&) {
    return {};  // a script, say
  }
  const auto is_gcc = [](const std::string& line) { return line.starts_with("GCC:"); };
  if (!std::ranges::all_of(all, is_gcc)) std::erase_if(all, is_gcc);
  return all;
}

}  // namespace

Strings compilers_of(const std::vector<const Program*>& programs) {
  std::set<std::string> all;
  for (const Program* program : programs) {
    // A tool of the machine's, such as an interpreter, says nothing of the build.
    const fs::path file = program->command.arguments.at(0);
    if (program->workspace && file.native().starts_with(program->workspace->folder().native())) {
      all.merge(signatures_in(file));
    }
  }
  if (all.empty() && !programs.empty()) {
    const Finished asked = run({.arguments = {"sh", "-c", "${CXX:-c++} --version"},
                                .folder = "/",
                                .environment = programs.front()->command.environment,
                                .time_limit = 30});
    if (asked.ok() && !asked.out.empty()) all.insert(printable(split(asked.out, '\n').front()));
  }
  return {all.begin(), all.end()};
}

std::string family_of_toolchain(const Strings& toolchain) {
  std::set<std::string> parts;
  for (const std::string& part : toolchain) {
    std::string word = lower_case(part);
    if (contains(word, "clang")) {
      word = "clang";
    } else if (any_glob_matches({"*gcc*", "*gnu*", "*g++*", "c++ *"}, word)) {
      word = "gcc";
    }
    std::erase_if(word, [](unsigned char c) { return std::isdigit(c) != 0 || c == '.'; });
    parts.emplace(trim(word));
  }
  if (parts.contains("clang")) parts.erase("gcc");
  return join({parts.begin(), parts.end()}, ", ");
}

}  // namespace flopgate
