// For scenarios about a line of commits and its notes.
#pragma once

#include "scenarios/support/project.hpp"

/// Commits these cases, and returns the commit's id.
inline std::string commit_cases(const Project& project, const std::string& lines) {
  project.cases(lines);
  project.commit();
  return project.id();
}

/// As git itself reads it; empty if there is none.
inline std::string note_on(const Project& project, const std::string& revision = "HEAD") {
  return project.shell("git notes --ref flopgate show " + revision + " 2>/dev/null || true");
}

inline std::vector<Json::Value> records_on(const Project& project,
                                           const std::string& revision = "HEAD") {
  std::vector<Json::Value> records;
  for (const std::string& line : flopgate::split(note_on(project, revision), '\n')) {
    records.push_back(parse_json(line));
  }
  return records;
}

inline void put_note(const Project& project, const std::string& revision, const std::string& text) {
  flopgate::write_file(project.outside("note"), text);
  project.shell("git notes --ref flopgate add -f -F '" + project.outside("note").string() + "' " +
                revision + " 2>&1");
}

/// Runs a command with --json, which must exit with `status`, and returns what it wrote.
inline Json::Value json_of(const Project& project, Strings arguments, int status = 0) {
  arguments.insert(arguments.end(), {"--json", "-"});
  return parse_json(project.flopgate(arguments).exits(status).out);
}

/// A build that fails while cases.txt has a case named `broken`.
inline void configure_breakable(const Project& project, const std::string& more = "") {
  project.write("flopgate.toml",
                "[build]\ncommands = [\"if grep broken cases.txt; then exit 1; fi\", "
                "\"cp '" SCRIPTED_BENCH "' {build}/bench\"]\n" +
                    kMainSuite + more + "\n");
}

/// A Google Benchmark file with one benchmark, `gemm`.
inline std::string result_file(double microseconds, const std::string& host = "lab", int cpus = 8,
                               int flops = 100) {
  return fmt::format(
      R"({{"context": {{"host_name": "{}", "executable": "./out/bench", "num_cpus": {},)"
      R"( "mhz_per_cpu": 2445, "caches": [{{"size": 32768}}]}}, "benchmarks": [{{"name": "gemm",)"
      R"( "real_time": {}, "cpu_time": 1, "time_unit": "us", "flops": {}}}]}})",
      host, cpus, microseconds, flops);
}
