#include "workspace/workspace.hpp"

#include "workspace/build.hpp"

namespace flopgate {

Workspace::Workspace(const Cache& cache, const std::string& side, fs::path repository,
                     Environment environment)
    : cache_(&cache),
      side_(side),
      repository_(std::move(repository)),
      folder_(cache.folder() / side.substr(0, 4)),
      environment_(std::move(environment)) {
  const fs::path shared = cache.folder() / "shared";
  placeholders_ = {{"{build}", build_folder()},
                   {"{source}", checkout()},
                   {"{repo}", repository_},
                   {"{shared}", shared}};
  for (const fs::path& folder : {checkout(), build_folder(), shared})
    fs::create_directories(folder);
}

void Workspace::update(const Sources& sources, const std::optional<std::string>& commit) const {
  // In this order, a check that is killed midway leaves nothing for the next to trust wrongly.
  Paths files = present();
  KnownCopies known(folder_ / "copies.1", checkout());
  const Changes changes = find_changes(checkout(), files, sources, known);
  if (!only_edits_sources(changes)) take_recipe();
  if (!changes.added.empty() || !changes.modified.empty() || !changes.removed.empty()) {
    write_file(folder_ / "edited", "");
  }
  for (const std::string& path : changes.removed) files.erase(path);
  if (fs::exists(folder_ / "recipe")) {
    for (const std::string& path : changes.removed) fs::remove(checkout() / path);
  } else {
    remove_all_but(checkout(), files);
  }
  if (!changes.added.empty() || !changes.removed.empty()) {
    files.insert(changes.added.begin(), changes.added.end());
    replace_file(folder_ / "files", join(Strings(files.begin(), files.end()), {"\0", 1}));
  }
  copy_sources(checkout(), changes.added, sources);
  copy_sources(checkout(), changes.modified, sources);
  lend_history(checkout(), repository_, commit);
  known.save();
}

Environment Workspace::environment(const std::map<std::string, std::string>& settings) const {
  Environment variables = environment_;
  for (const auto& [name, value] : settings) variables[name] = expand_plain(value, placeholders_);
  return variables;
}

bool Workspace::has_file_named(const std::string& name) const {
  bool is_found = false;
  for (const fs::path& folder : {build_folder(), checkout()}) {
    walk(folder, [&](const std::string& path, bool is_folder) {
      is_found = is_found || (!is_folder && fs::path(path).filename() == name);
      return !is_found;
    });
  }
  return is_found;
}

std::optional<std::string> Workspace::take_recipe() const {
  std::optional<std::string> recipe = try_read_file(folder_ / "recipe");
  fs::remove(folder_ / "recipe");
  return recipe;
}

bool Workspace::was_edited() const {
  return fs::exists(folder_ / "edited");
}

void Workspace::record_build(const std::string& recipe) const {
  fs::remove(folder_ / "edited");
  replace_file(folder_ / "recipe", recipe);
}

std::string Workspace::stamp_of_outputs(bool with_checkout) const {
  std::size_t sum = 0;
  const auto add = [&](const fs::path& folder, const Paths& sources) {
    walk(folder, [&](const std::string& path, bool is_folder) {
      if (is_folder || sources.contains(path)) return path != ".git";
      const FileStatus status(folder / path);
      sum +=
          std::hash<std::string>()(fmt::format("{} {} {}", path, status.st_size, status.changed()));
      return false;
    });
  };
  add(build_folder(), {});
  if (with_checkout) add(checkout(), present());
  return fmt::format("{:016x}", sum);
}

void Workspace::clean() const {
  take_recipe();
  remove_tree(folder_ / "shared");
  remove_tree(build_folder());
  fs::create_directory(build_folder());
  clean_checkout();
}

void Workspace::clean_checkout() const {
  remove_all_but(checkout(), present());
}

Paths Workspace::present() const {
  Strings files = split(try_read_file(folder_ / "files").value_or(""), '\0');
  return {std::make_move_iterator(files.begin()), std::make_move_iterator(files.end())};
}

BaselineTexts baseline_texts(const fs::path& root) {
  constexpr std::uint64_t kLargestFile = 256 << 20;
  BaselineTexts texts;
  if (!fs::is_directory(root / "baselines")) return texts;
  walk(root / "baselines", [&](const std::string& path, bool is_folder) {
    const std::string file = "baselines/" + path;
    const bool is_hidden = fs::path(path).filename().string().starts_with('.');
    if (!is_folder && !is_hidden && is_baseline_file(file)) {
      name_step("reading " + file);
      texts[file] = read_file(root / file, kLargestFile);
    }
    return is_folder;
  });
  return texts;
}

Baselines read_baselines(const fs::path& root, std::map<std::string, std::string>* damage) {
  return parse_baselines(baseline_texts(root), damage);
}

Strings write_baselines(const fs::path& root, const BaselineChanges& changes) {
  Strings written;
  for (const auto& [file, text] : changes) {
    if (text.empty()) {
      fs::remove(root / file);
    } else {
      replace_file(root / file, text);
    }
    written.push_back(text.empty() ? file + " (deleted)" : file);
  }
  return written;
}

}  // namespace flopgate
