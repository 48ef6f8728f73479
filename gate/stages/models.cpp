// Reads each side's models, and runs their calculators.
#include "embedded/python_claim_script.hpp"
#include "flops/configs/model_file.hpp"
#include "harness/python/python.hpp"
#include "stages/stages.hpp"
#include "text/glob.hpp"
#include "text/json.hpp"

namespace flopgate {
namespace {

// The name of each model of an entry, and its file.
using ModelFiles = std::map<std::string, std::string>;

// What a path has after the glob's last fixed folder, without the ending that all share.
std::string name_in_glob(const std::string& path) {
  const fs::path file = path;
  if (file.filename() == "config.json" && file.has_parent_path()) return file.parent_path();
  return file.parent_path() / file.stem();
}

// A link to a folder is followed, but no further link within that: they may form a circle.
Strings files_below(const fs::path& folder, bool follows_links = true) {
  Strings files;
  if (!fs::is_directory(folder)) return files;
  walk(folder / "", [&](const std::string& path, bool is_folder) {
    if (is_folder) return path != ".git";
    if (!fs::is_directory(folder / path)) {
      files.push_back(path);
    } else if (follows_links) {
      for (const std::string& inner : files_below(folder / path, false))
        files.push_back(fs::path(path) / inner);
    }
    return false;
  });
  return files;
}

ModelFiles files_of(const ModelEntry& entry, const Workspace& workspace) {
  if (!entry.is_glob()) return {{entry.name, expand_plain(entry.config, workspace.placeholders())}};
  const std::size_t start = entry.config.rfind('/', entry.config.find_first_of("*?")) + 1;
  const std::string written = entry.config.substr(0, start);
  const std::string folder = expand_plain(written, workspace.placeholders());
  ModelFiles files;
  const std::string glob = entry.config.substr(start);
  for (const std::string& path : files_below(workspace.checkout() / folder)) {
    if (!any_glob_matches({glob, replace_all(glob, "**/", "")}, path) ||
        any_glob_matches(entry.exclude, written + path) || any_glob_matches(entry.exclude, path)) {
      continue;
    }
    const auto [other, is_new] =
        files.emplace(printable(entry.name + "/" + name_in_glob(path)), folder + path);
    if (!is_new) throw Error("{} and {} would have one name", other->second, folder + path);
  }
  if (files.empty()) throw Error("no file matches {}", entry.config);
  return files;
}

ModelSide read_side(const ModelEntry& entry, const std::string& file, const fs::path& checkout) {
  const auto read = [&](const std::string& path) -> std::optional<std::string> {
    if (!fs::exists(checkout / path)) return std::nullopt;
    return read_file(checkout / path, kLargestModelText);
  };
  const std::optional<std::string> text = read(file);
  if (!text && entry.needs_build()) throw Error("the build made no {}", entry.config);
  if (!text) throw Error("the checkout has no {}; see that git does not ignore it", entry.config);
  const ModelFile model = read_model_file(*text, file, {entry.overrides, entry.workloads[0], read});
  // A part that the model lacks is an error now, before anything is judged.
  in_context(file, [&] { return count_flops(model.model, entry.workloads[0]); });
  return {.text = model.description, .file = file, .keys_json = model.keys_json};
}

class ModelCases {
 public:
  ModelCases(const Checkouts& checkouts, const Workspace& built_base)
      : checkouts_(checkouts), built_base_(built_base) {}

  std::vector<ModelPair> read(bool is_built) {
    const Sides& sides = checkouts_.sides;
    for (const ModelEntry& entry : sides.head.config.models) {
      if (!is_built && entry.needs_build()) {
        add(&ModelPair::head, sides.head.config, entry, entry.name, {});
        continue;
      }
      in_context(fmt::format("model {} ({})", entry.name, entry.where), [&] { add_heads(entry); });
    }
    for (const ModelEntry& entry : sides.base.config.models) add_bases(entry);
    for (const Side* side : {&sides.base, &sides.head}) {
      if (!side->baselines.models) continue;
      for (const auto& [id, counts] : *side->baselines.models) cases_.try_emplace(id);
    }
    std::vector<ModelPair> pairs;
    for (auto& [id, pair] : cases_) pairs.emplace_back(std::move(pair)).id = id;
    return pairs;
  }

 private:
  void add(std::optional<ModelSide> ModelPair::*side, const Config& config, const ModelEntry& entry,
           const std::string& name, const ModelSide& read) {
    for (const Workload& workload : entry.workloads) {
      const ModelCase id{name, workload.seq.digits()};
      cases_[id].*side = completed(read, id, config);
    }
  }

  // Every file of a glob that cannot be read is named at once.
  void add_heads(const ModelEntry& entry) {
    Strings faults;
    for (const auto& [name, file] : files_of(entry, checkouts_.head)) {
      try {
        add(&ModelPair::head, checkouts_.sides.head.config, entry, name,
            read_side(entry, file, checkouts_.head.checkout()));
      } catch (const Error& error) {
        faults.emplace_back(error.what());
      }
    }
    if (faults.empty()) return;
    throw Error("{}{}", join(faults, "\n"),
                entry.is_glob() ? "\nTo leave a file out, list it in exclude" : "");
  }

  // Where the base's cannot be read the stored baselines alone judge, so that it can be fixed.
  void add_bases(const ModelEntry& entry) {
    const Workspace& base = entry.needs_build() ? built_base_ : checkouts_.base;
    ModelFiles files;
    try {
      files = files_of(entry, base);
    } catch (const Error&) {
      return;
    }
    const Config& config = checkouts_.sides.base.config;
    for (const auto& [name, file] : files) {
      try {
        add(&ModelPair::base, config, entry, name, read_side(entry, file, base.checkout()));
      } catch (const Error&) {
        add(&ModelPair::base, config, entry, name,
            {.file = file, .is_damaged = fs::exists(base.checkout() / file)});
      }
    }
  }

  const Checkouts& checkouts_;
  const Workspace& built_base_;
  std::map<ModelCase, ModelPair> cases_;
};

void add_total(const ModelCase& id, const std::optional<ModelSide>& model, Side& side) {
  if (!model || !model->model || std::ranges::count(side.config.rules, id.model, &Rule::model) == 0)
    return;
  side.model_totals[id.model][id.seq] =
      count_flops(*model->model, model->workload).of(Component::kTotal);
}

using Claimants = std::vector<ModelSide*>;

Placeholders placeholders_of(const ModelSide& side) {
  return claim_placeholders(side.file.value_or(side.entry.config), side.workload);
}

// A line of what python_claim.py reads.
std::string case_as_json(const ModelSide& side) {
  const Placeholders values = placeholders_of(side);
  JsonWriter json({});
  const std::string fields = json.document([&] {
    json.field("seq", side.workload.seq).field("batch", side.workload.batch);
    json.field("pass", name_of(side.workload.pass)).field("documents", values.at("{documents}"));
    json.field("config", values.at("{config}"));
  });
  return fmt::format("{{\"keys\": {}, {}\n", side.keys_json.empty() ? "{}" : side.keys_json,
                     trim(fields.substr(1)));
}

bool is_in_python(const ModelEntry& entry) {
  return contains(*entry.claim, kPythonClaimPlaceholder);
}

Finished run_calculator(const Claimants& sides, const Workspace& workspace) {
  const ModelEntry& entry = sides.front()->entry;
  Placeholders values = workspace.placeholders();
  const fs::path modules = workspace.folder() / "claim";
  Command command{.folder = workspace.checkout(), .time_limit = entry.timeout_seconds};
  command.environment = workspace.environment({});
  import_own_checkout(command.environment, workspace, modules);
  if (is_in_python(entry)) {
    values[kPythonClaimPlaceholder] = modules / "flopgate_claim.py";
    write_file(values[kPythonClaimPlaceholder], kPythonClaimScript);
    for (const ModelSide* side : sides) command.input += case_as_json(*side);
  } else {
    values.merge(placeholders_of(*sides.front()));
  }
  command.arguments = {"sh", "-ec", expand_in_shell(*entry.claim, values)};
  Finished finished = run(command);
  if (const auto fault = finished.ok() ? std::nullopt : machine_fault_in(finished, finished.err)) {
    throw MachineFault("this machine cannot run the claim of {}: {}", entry.name, *fault);
  }
  return finished;
}

// python_claim.py ends its output with a line for each case: the figures, or why there are none.
std::vector<Finished> one_for_each(const Finished& all, std::size_t cases) {
  const Strings lines = split(all.out, '\n');
  std::vector<Finished> each(cases, all);
  if (!all.ok() || lines.size() < cases) return each;
  for (std::size_t i = 0; i < cases; ++i) {
    each[i].out = lines[lines.size() - cases + i];
    if (!each[i].out.starts_with("failed: ")) continue;
    each[i].failure = "failed";
    each[i].err = replace_all(each[i].out.substr(each[i].out.find(' ') + 1), "\t", "\n");
  }
  return each;
}

void take_claim(ModelSide& side, const Finished& finished) {
  try {
    if (finished.timed_out)
      throw Error("it {}; if it needs longer, raise its model's timeout", finished.failure);
    if (!finished.ok()) throw Error("it {}", finished.failure);
    side.claim = parse_claim(finished.out, side.entry.sizes);
  } catch (const Error& error) {
    const std::string said =
        last_lines(finished.ok() || trim(finished.err).empty() ? finished.out : finished.err, 5);
    const std::string claim = is_in_python(side.entry)
                                  ? "the claim in Python"
                                  : "claim = " + toml_string(printable(*side.entry.claim));
    side.claim_error =
        fmt::format("{}: {}{}{}", claim, error.what(), said.empty() ? "" : "\n", said);
  }
}

// A trainer takes many seconds to import, so all cases of an entry share one Python.
void take_claims(const Claimants& sides, const Workspace& workspace, Progress& progress) {
  std::map<std::string, Claimants> by_entry;
  for (ModelSide* side : sides) by_entry[side->entry.name].push_back(side);
  for (const auto& [name, cases] : by_entry) {
    progress.update("running the claim of " + name);
    if (!is_in_python(cases.front()->entry)) {
      for (ModelSide* side : cases) take_claim(*side, run_calculator({side}, workspace));
      continue;
    }
    const std::vector<Finished> each = one_for_each(run_calculator(cases, workspace), cases.size());
    for (std::size_t i = 0; i < cases.size(); ++i) take_claim(*cases[i], each[i]);
  }
}

bool has_claim(const std::optional<ModelSide>& side) {
  return side && side->entry.claim;
}

}  // namespace

std::vector<ModelPair> read_models(const Checkouts& checkouts) {
  return ModelCases(checkouts, checkouts.base).read(false);
}

void add_built_models(const Checkouts& checkouts, BuiltRevisions& built) {
  const auto needs_build = [](const Side& side) {
    return std::ranges::any_of(side.config.models, &ModelEntry::needs_build);
  };
  built.models = checkouts.models;
  if (!built.models.empty() && (needs_build(built.sides.head) || needs_build(built.sides.base)))
    built.models =
        ModelCases(checkouts, built.stand_in ? *built.stand_in : checkouts.base).read(true);
  for (const ModelPair& model : built.models) {
    add_total(model.id, model.base, built.sides.base);
    add_total(model.id, model.head, built.sides.head);
  }
}

std::vector<ModelPair> run_claims(std::vector<ModelPair> models, const Checkouts& checkouts,
                                  const BuiltRevisions& built, Progress& progress) {
  Claimants heads;
  for (ModelPair& pair : models) {
    if (has_claim(pair.head)) heads.push_back(&*pair.head);
  }
  take_claims(heads, checkouts.head, progress);
  if (!checkouts.revisions.base.exists()) return models;

  // The base's shows which components the head no longer claims, and which were wrong already.
  Claimants bases;
  for (auto& [id, base, head] : models) {
    if (has_claim(base) && !(has_claim(head) && head->claim.empty())) bases.push_back(&*base);
  }
  for (int tries = 0; tries < 2; ++tries) {
    take_claims(bases, tries > 0 && built.stand_in ? *built.stand_in : checkouts.base, progress);
    std::erase_if(bases, [](const ModelSide* base) { return !base->claim.empty(); });
  }
  // Dropping a claim that is broken drops a check all the same.
  for (auto& [id, base, head] : models) {
    if (has_claim(base) && !has_claim(head) && base->claim.empty())
      base->claim = {{Component::kTotal, "0"}};
  }
  return models;
}

}  // namespace flopgate
