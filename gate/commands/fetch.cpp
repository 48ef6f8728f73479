#include "commands/outputs.hpp"
#include "history/past.hpp"
#include "judge/judge.hpp"

namespace flopgate {
namespace {

// A damaged file is for the check to report.
Baselines references_among(const Sources& sources) {
  BaselineTexts texts;
  for (const auto& [file, source] : sources.files) {
    if (file == kReferenceFile || is_baseline_of_kind(file, "references")) {
      texts[file] = try_read_file(sources.place_of(file)).value_or("");
    }
  }
  std::map<std::string, std::string> damage;
  return parse_baselines(texts, &damage);
}

// Gets all that a check reads. It runs none of the project's code, and leaves the cache alone.
ExitStatus run_fetch(const RevisionRequest& request) {
  const Supervision supervision;
  const fs::path root = find_repository(fs::current_path());
  const fs::path stage = Git{root}.path("--git-dir") / "flopgate" / "stage";
  Clone clone(root, event_about(root).value_or(Event()), {}, stage);
  const Revisions revisions = clone.choose(request);
  Strings warnings;  // what could not be had, of the things that a check can start without

  // Writing out a commit's files is what fetches its submodules, and a partial clone's blobs.
  const Sources head = clone.head_sources(revisions.head);
  head.write_out_all();
  Baselines references = references_among(head);
  if (revisions.base.exists()) {
    const Sources base = clone.sources_of(revisions.base);
    base.write_out_all();
    if (Baselines own = references_among(base); own.reference) references = std::move(own);
    for (const std::string& path : base.missing_submodules) {
      if (std::ranges::count(head.missing_submodules, path) > 0) continue;
      warnings.push_back("cannot fetch the base's commit of submodule " + path);
    }
  }
  try {
    if (revisions.base.commit) clone.origin().deepen({*revisions.base.commit}, kMostStandIns + 1);
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the base's ancestors: {}", error.what()));
  }
  try {
    for (const std::string& reference : references_in(references)) {
      clone.require(reference);
      clone.sources_of({reference}).write_out_all();
    }
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the reference for drift: {}", error.what()));
  }
  append(warnings, fetch_past(root, clone, revisions));
  remove_tree(stage);
  for (const std::string& warning : warnings) warn(printable_lines(warning));
  const Revision& base = revisions.base;
  print(base.commit
            ? fmt::format("the base is {} ({})\n", *base.commit, printable(base.description))
            : "there is no base\n");
  return kPassed;
}

const Subcommand kFetch("fetch",
                        "Fetch what a check needs, so that the check can run without credentials",
                        [](CLI::App& command) {
                          const auto scope = std::make_shared<Scope>();
                          add_base_option(command, *scope);
                          add_head_option(command, *scope);
                          return [scope] { return run_fetch(scope->revisions); };
                        });

}  // namespace
}  // namespace flopgate
