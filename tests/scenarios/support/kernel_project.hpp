// Projects that compile a kernel.cpp of their own, for calling_bench.
#pragma once

#include "scenarios/support/project.hpp"

inline constexpr const char* kAnyTime = "tolerance = '100000%'\n";

inline bool can_trace() {
  const bool can = !std::string(COUNTED_BENCH).empty();
  if (!can) WARN("TEST SKIPPED: it needs x86-64");
  return can;
}

/// `code` starts on line 3 of the file. KERNEL(name) begins a function that a case can call.
inline void write_kernel(const Project& project, const std::string& code) {
  project.write("kernel.cpp",
                "#define KERNEL(name) extern \"C\" void name(long iteration)\n"
                "template <typename T> void keep(T value) { asm volatile(\"\" :: \"r\"(value) : "
                "\"memory\"); }\n" +
                    code + "\n");
}

/// Commits it on main, where a check has no base. `rule` is for all its cases.
inline void commit_kernel(const Project& project, const std::string& code, const std::string& cases,
                          const std::string& rule, const std::string& flags = "-g") {
  project.write("flopgate.toml",
                "[build]\ncommands = [\"cp '" CALLING_BENCH
                "' {build}/bench\", 'c++ -O2 -shared -fPIC -o {build}/kernel.so kernel.cpp " +
                    flags + "']\n" + kMainSuite + "[[rule]]\nmatch = '*'\n" + rule + "\n");
  write_kernel(project, code);
  project.cases(cases);
  project.commit();
}

inline void start_kernel(const Project& project, const std::string& code, const std::string& cases,
                         const std::string& rule, const std::string& flags = "-g") {
  commit_kernel(project, code, cases, rule, flags);
  project.shell("git checkout -q -b change");
}

/// A check on a machine that forbids ptrace.
inline Answer check_without_ptrace(const Project& project) {
  const fs::path json = project.outside("report.json");
  flopgate::Command command = project.command({"check", "--json", json});
  command.arguments.insert(command.arguments.begin(), WITHOUT_PTRACE);
  const flopgate::Finished finished = flopgate::run(command);
  return {finished.exit_status, finished.out, finished.err, parse_json(flopgate::read_file(json))};
}
