// Finds benchmarks in projects of Meson, Bazel, Cargo and Python, and chooses among all kinds.
#include "setup/init.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr const char* kByHand =
    R"(For a program of your own: flopgate init --command './bench --csv' --build 'make bench'
Or write a flopgate.toml like this, and run `flopgate init` again for the rest:
  [build]
  commands = ["make my_bench"]
  [[suite]]
  name = "main"
  executable = "my_bench")";

std::string output_of(const std::string& command, const Placeholders& places,
                      const Search& search) {
  search.progress.stage("looking for benchmarks: " + command);
  const Finished finished = run({.arguments = {"sh", "-ec", expand_in_shell(command, places)},
                                 .folder = search.workspace.checkout(),
                                 .environment = search.workspace.environment({}),
                                 .time_limit = BuildConfig().timeout_seconds});
  if (!finished.ok())
    throw Error("{} {}\n{}", command, finished.failure, last_lines(finished.out + finished.err, 8));
  return finished.out;
}

Discovery with_some(Discovery found, std::string_view where) {
  if (found.draft.suites.empty())
    throw Error("found no benchmarks of a known library in {}", where);
  return found;
}

// A BUILD file is a program, but benchmarks are nearly always declared plainly.
void add_bazel_targets(const std::string& path, const Search& search, Draft& draft) {
  static const Pattern rule(
      R"re((?s)^\w*cc_(?:binary|test|benchmark)\((?<body>(?:[^()]++|\((?&body)\))*))re");
  static const Pattern name(R"re(\bname\s*=\s*"(?<name>[^"]+)")re");
  static const Pattern source(R"re("(?<file>[^":]+\.(?:cc|cpp|cxx|cu))")re");
  const fs::path package = fs::path(path).parent_path();
  for (const auto& found : rule.find_all(search.text_of(path), SIZE_MAX)) {
    std::vector<fs::path> sources;
    for (const auto& one : source.find_all(found.at("body"), SIZE_MAX))
      sources.push_back(search.workspace.checkout() / package / one.at("file"));
    const std::string target = name.find(found.at("body"))["name"];
    if (const auto harness = harness_in(sources); harness && !target.empty())
      draft.suites.push_back({{fmt::format("//{}:{}", package.string(), target),
                               "{build}/bin/" + (package / target).string(), *harness}});
  }
}

}  // namespace

Strings Search::files_named(const Strings& globs) const {
  Strings found;
  for (const auto& [path, file] : sources.files) {
    if (any_glob_matches(globs, fs::path(path).filename().native()) &&
        !is_third_party(workspace.placeholders().at("{repo}"), fs::path(path).parent_path()))
      found.push_back(path);
  }
  std::ranges::stable_sort(found, {},
                           [](const std::string& path) { return std::ranges::count(path, '/'); });
  return found;
}

std::string Search::text_of(const std::string& path) const {
  return try_read_file(workspace.checkout() / path).value_or("");
}

std::optional<Discovery> discover_meson(const Search& search) {
  if (!search.sources.files.contains("meson.build")) return std::nullopt;
  Placeholders places = search.workspace.placeholders();
  const fs::path probe = places["{build}"] = search.workspace.folder() / "probe";
  remove_tree(probe);
  std::string setup =
      "meson setup {build} --buildtype=release" + shell_arguments(search.options.arguments);
  output_of(setup, places, search);
  const JsonDocument options(output_of("meson introspect {build} --buildoptions", places, search));
  Strings switches;
  for (const JsonField& option : options.top().items()) {
    const std::string name = option["name"].text();
    if (option["section"].text() != "user" || !contains(name, "bench") || contains(name, ":") ||
        contains(setup, "-D" + name + "="))
      continue;
    if (option["type"].text() == "boolean") switches.push_back("-D" + name + "=true");
    if (option["value"].is_text() && option["value"].text() == "disabled")
      switches.push_back("-D" + name + "=enabled");
  }
  setup += shell_arguments(switches);
  if (!switches.empty()) output_of(setup + " --wipe", places, search);

  Discovery found{
      .draft = {{"test -e {build}/build.ninja || " + setup}, "ninja -C {build} {targets}"},
      .packages = {"meson"}};
  const JsonDocument targets(output_of("meson introspect {build} --targets", places, search));
  for (const JsonField& target : targets.top().items()) {
    if (target["type"].text() != "executable" || target["subproject"].is_present()) continue;
    std::vector<fs::path> sources;
    for (const JsonField& group : target["target_sources"].items()) {
      for (const JsonField& source : group["sources"].items()) sources.emplace_back(source.text());
    }
    const fs::path file = target["filename"].items().at(0).text();
    if (const auto harness = harness_in(sources))
      found.draft.suites.push_back({{file.lexically_relative(probe),
                                     spell_executable(file, probe, {}).value_or(""), *harness}});
  }
  remove_tree(probe);
  return with_some(std::move(found), "Meson's targets");
}

std::optional<Discovery> discover_bazel(const Search& search) {
  if (search.files_named({"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"}).empty())
    return std::nullopt;
  Discovery found{.builds_the_library = true};
  // In batch mode it leaves no server behind.
  found.draft.build_command =
      "bazel --batch --output_base={build}/bazel build -c opt --symlink_prefix={build}/" +
      shell_arguments(search.options.arguments) + " {targets}";
  for (const std::string& path : search.files_named({"BUILD", "BUILD.bazel"}))
    add_bazel_targets(path, search, found.draft);
  return with_some(std::move(found), "Bazel's BUILD files");
}

std::optional<Discovery> discover_cargo(const Search& search) {
  if (!search.sources.files.contains("Cargo.toml")) return std::nullopt;
  Discovery found{
      .draft = {{}, "cargo bench --no-run --target-dir {build} --workspace {targets}", "--bench"}};
  const JsonDocument metadata(output_of("cargo metadata --no-deps --format-version 1", {}, search));
  for (const JsonField& package : metadata.top()["packages"].items()) {
    for (const JsonField& target : package["targets"].items()) {
      if (target["kind"].items().at(0).text() != "bench" ||
          !contains(search.text_of(target["src_path"].text()), "criterion"))
        continue;
      const std::string name = target["name"].text();
      const std::string command =
          "cargo bench --target-dir {build} --workspace --bench " + shell_word(name);
      found.draft.suites.push_back(
          {{name, "", "criterion", fmt::format("command = {}\n", toml_string(command))}});
    }
  }
  return with_some(std::move(found), "Cargo's bench targets");
}

std::optional<Discovery> discover_python(const Search& search) {
  static const Pattern test(R"(\bdef (?<name>test|bench)\w*\([^)]*\bbenchmark\b)");
  Strings files = search.files_named({"*.py"});
  std::erase_if(files,
                [&](const std::string& path) { return test.find(search.text_of(path)).empty(); });
  if (files.empty()) return std::nullopt;
  // Where pytest would find them by their names, new files count too.
  std::set<std::string> places;
  for (const fs::path path : files) {
    const bool is_usual = path.has_parent_path() &&
                          any_glob_matches({"test_*.py", "*_test.py"}, path.filename().native());
    places.insert(is_usual && contains(path.parent_path().native(), "bench") ? path.parent_path()
                                                                             : path);
  }
  const bool has_own_names = std::ranges::any_of(files, [&](const std::string& path) {
    return test.find(search.text_of(path))["name"] == "bench";
  });
  const bool has_venv =
      !environment_value("VIRTUAL_ENV") &&
      fs::exists(fs::path(search.workspace.placeholders().at("{repo}")) / ".venv/pyvenv.cfg");
  const std::string command =
      fmt::format("{} -m pytest{}{}", has_venv ? "{repo}/.venv/bin/python" : "python3",
                  has_own_names ? " -o 'python_functions=test bench'" : "",
                  shell_arguments({places.begin(), places.end()}));
  return Discovery{.draft = {.suites = {{{"pytest", "", "pytest",
                                          fmt::format("command = {}\n", toml_string(command))}}}},
                   .notes = {"make the workflow install what the tests import, before the check"},
                   .packages = {"python3-pytest-benchmark"}};
}

Discovery discover(const Search& search) {
  if (search.options.command) return discover_command(search);
  std::optional<Discovery> found;
  Strings failures;
  for (const auto finder : {discover_cmake, discover_meson, discover_bazel, discover_cargo}) {
    try {
      if (!found) found = finder(search);
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  const std::optional<Discovery> python = discover_python(search);
  if (found && python) {
    append(found->draft.suites, python->draft.suites);
    append(found->notes, python->notes);
    append(found->packages, python->packages);
  }
  if (found || python) return found ? *found : *python;
  if (failures.empty())
    failures.emplace_back(
        "found no CMakeLists.txt, no project of Meson, Bazel or Cargo, and no pytest benchmark");
  throw Error("{}\n{}", join(failures, "\n"), kByHand);
}

}  // namespace flopgate
