#include "setup/init.hpp"

#include "stages/stages.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kNamesInANote = 5;

std::optional<std::string> checked_out_commit(const fs::path& root) {
  return Git{root}.answer({"rev-parse", "--verify", "-q", "HEAD"});
}

// A link counts, even one that leads nowhere.
bool is_taken(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

void write_if_absent(const fs::path& root, const std::string& path, const std::string& text,
                     Initialised& done) {
  if (is_taken(root / path)) {
    done.kept.push_back(path);
    return;
  }
  replace_file(root / path, text);
  done.written.push_back(path);
}

void note_first_few(const std::string& opening, const Strings& items, Initialised& done) {
  if (items.empty()) return;
  std::string note = opening;
  for (std::size_t i = 0; i < std::min(items.size(), kNamesInANote); ++i) {
    note += "\n  " + items[i].substr(0, items[i].find('\n'));
  }
  if (items.size() > kNamesInANote)
    note += fmt::format("\n  and {} more", items.size() - kNamesInANote);
  done.notes.push_back(std::move(note));
}

void note_gaps(const Draft& draft, Initialised& done) {
  Strings targets;
  Strings excluded;
  Strings without_count;
  for (const auto& [name, why] : draft.left_out)
    targets.push_back(fmt::format("{}: {}", name, why));
  for (const DraftSuite& suite : draft.suites) {
    done.found.push_back(suite.target.name);
    for (const auto& [name, why] : suite.excluded)
      excluded.push_back(fmt::format("{}: {}", name, why));
    append(without_count, {suite.without_count.begin(), suite.without_count.end()});
  }
  note_first_few("these targets are not gated; to gate one, add it to flopgate.toml:", targets,
                 done);
  note_first_few("these benchmarks do not run, so flopgate.toml excludes them; fix them:", excluded,
                 done);
  note_first_few(
      "these have a `flops` counter that is no count, so a rule in flopgate.toml ignores it:",
      without_count, done);
}

bool mentions(const fs::path& file, const std::string& text) {
  return contains(try_read_file(file).value_or(""), text);
}

// The copy's folder counts as one file: all of it is written, or none.
void write_own_copy(const fs::path& root, const std::string& folder,
                    const std::vector<PipelineFile>& files, const RunnerPackages& needs,
                    Initialised& done) {
  if (is_taken(root / folder)) return done.kept.push_back(folder + "/");
  for (const PipelineFile& file : files) replace_file(root / file.path, file.text);
  copy_own_program(root / folder / "flopgate");
  // A project may tell git that all its files are text.
  replace_file(root / folder / ".gitattributes", "flopgate binary\n");
  done.written.push_back(folder + "/");
  done.notes.push_back(fmt::format(
      "{}/ holds a copy of this program ({} MB), which the pipeline runs. To update it, delete "
      "that folder and run init again. To use a published flopgate instead, delete the pipeline "
      "too, and run: flopgate init --action OWNER/REPOSITORY@REF",
      folder, (fs::file_size(root / folder / "flopgate") >> 20) + 1));
  note_first_few(
      "that copy needs libraries that the pipeline cannot install; delete it and the "
      "pipeline, and run init from the self-contained flopgate-linux file:",
      needs.unknown, done);
}

void write_pipeline(const fs::path& root, const Forge& forge, PipelineSettings settings,
                    Initialised& done) {
  const bool uses_copy = settings.action.empty();
  const RunnerPackages needs = uses_copy ? needs_of_own_copy(settings.image) : RunnerPackages();
  append(settings.packages, needs.names);
#ifdef __aarch64__
  settings.is_arm = uses_copy;
#endif
  const std::string& folder = forge.words().copy_folder;
  std::vector<PipelineFile> of_copy;
  bool runs_copy = false;
  Strings unfinished;
  for (const PipelineFile& file : forge.pipeline(settings)) {
    if (file.path.starts_with(folder + "/")) {
      of_copy.push_back(file);
      continue;
    }
    write_if_absent(root, file.path, file.text, done);
    runs_copy |= mentions(root / file.path, folder);
    if (!mentions(root / file.path, file.needed)) done.notes.push_back(file.advice);
    if (mentions(root / file.path, kPlaceholderAction)) unfinished.push_back(file.path);
  }
  if (uses_copy && runs_copy) write_own_copy(root, folder, of_copy, needs, done);
  note_first_few(
      fmt::format("these still say {}; delete them, and run init again:", kPlaceholderAction),
      unfinished, done);
}

const Forge& forge_for_init(const Git& git, const InitOptions& options) {
  if (options.forge) return forge_named(*options.forge);
  return forge_of_repository(
      git.answer({"config", "remote.origin.url"}).value_or(""), [&](const std::string& glob) {
        return !git.output({"ls-files", "--cached", "--others", "--", glob}).empty();
      });
}

void write_workflows(const fs::path& root, const InitOptions& options, Strings packages,
                     Initialised& done) {
  PipelineSettings settings{.action = options.action, .packages = std::move(packages)};
  const Git git{root};
  const auto branch = find_default_branch(git);
  // Before the first commit there is no branch yet, only its name.
  settings.default_branch =
      branch ? branch->name : git.answer({"symbolic-ref", "--short", "HEAD"}).value_or("main");
  const Forge& forge = forge_for_init(git, options);
  write_pipeline(root, forge, settings, done);
  done.require_the_check = forge.words().require_the_check;
  if (!branch && checked_out_commit(root)) {
    done.notes.push_back(fmt::format(
        "it cannot tell which branch is the default one, and a check needs to: run git remote "
        "set-head origin --auto. If it is not {}, fix `branches:` in the workflow",
        settings.default_branch));
  }
}

void write_config_and_workflows(const fs::path& root, const InitOptions& options,
                                Initialised& done) {
  const Supervision supervision;
  Progress progress;
  const Cache cache(root, progress);
  Workspace workspace(cache, "head", root, environment_for_commits());
  const Sources sources = SourceReader(root, {cache.root()}, cache.stage()).working_tree();
  workspace.update(sources, checked_out_commit(root));
  note_first_few(
      "these submodules are empty; if the build needs them, run: git submodule update --init "
      "--recursive",
      sources.missing_submodules, done);

  Discovery discovery = discover({workspace, sources, options, progress});
  done.notes.insert(done.notes.end(), discovery.notes.begin(), discovery.notes.end());
  const auto write_all = [&](const Draft& draft) {
    note_gaps(draft, done);
    if (options.command) {
      done.proposal = draft.suites[0].target.text() + "\nThat reads " +
                      counted(draft.suites[0].cases.size(), "case") + "\n";
      for (const std::string& one : draft.suites[0].cases) done.proposal += "  " + one + "\n";
      if (is_taken(root / kConfigFile))
        done.notes.push_back(
            fmt::format("add this suite to {}, and run: flopgate accept", kConfigFile));
    }
    write_if_absent(root, kConfigFile, draft.text(), done);
    RunnerPackages packages = runner_packages(discovery, cache.folder());
    note_first_few(
        "CMake found these here; if the build needs them, make the workflow install them:",
        packages.unknown, done);
    write_workflows(root, options, std::move(packages.names), done);
  };
  std::optional<Draft> tested;
  try {
    tested = smoke_test(discovery.draft, workspace, progress);
  } catch (const Error& error) {
    // The remedy is often an argument or a variable, which needs the file to stand in.
    write_all(discovery.draft);
    throw Error("{}\nFix that, or {}, and run `flopgate init` again for the baselines",
                error.what(), kConfigFile);
  }
  write_all(*tested);
}

void write_first_baselines(const fs::path& root, Initialised& done) {
  const std::size_t kept_before = done.kept.size();
  for (const char* path : {"baselines/benchmarks.toml", "baselines/models.toml",
                           "baselines/accepted.toml", "baselines/accepted"}) {
    if (is_taken(root / path)) done.kept.emplace_back(path);
  }
  if (done.kept.size() > kept_before) return;
  // First baselines are of the working tree alone, so it does not matter where that forks.
  AcceptOptions options;
  options.scope.stand_ins = false;
  if (checked_out_commit(root)) {
    options.scope.revisions.base = "HEAD";
  }
  try {
    const Accepted accepted = run_accept(options);
    done.written.insert(done.written.end(), accepted.files.begin(), accepted.files.end());
  } catch (const Error& error) {
    throw Error("{}\nFix that, and run `flopgate init` again for the baselines", error.what());
  }
}

}  // namespace

void run_init(const InitOptions& options, Initialised& done) {
  const fs::path root = find_repository(fs::current_path());
  if (!is_taken(root / kConfigFile)) {
    write_config_and_workflows(root, options, done);
  } else if (options.command) {
    InitOptions built = options;
    if (built.build.empty())
      built.build = read_config(root / kConfigFile, kConfigFile).build.commands;
    write_config_and_workflows(root, built, done);
  } else if (options.arguments.empty()) {
    done.kept.emplace_back(kConfigFile);
    std::set<std::string> packages;
    for (const Suite& suite : read_config(root / kConfigFile, kConfigFile).suites)
      packages.insert(harness_of(suite).library().package);
    packages.erase("");
    write_workflows(root, options, {packages.begin(), packages.end()}, done);
  } else {
    throw Error("{} is there already, so CMake's arguments go in its commands", kConfigFile);
  }
  write_first_baselines(root, done);

  Strings ignored;
  for (const std::string& path : done.written) {
    if (Git{root}.answer({"check-ignore", "--", path})) ignored.push_back(path);
  }
  note_first_few(
      "git ignores these, so no check sees them; add them with git add --force:", ignored, done);
}

}  // namespace flopgate
