#include "workspace/sources.hpp"

#include "text/glob.hpp"
#include "workspace/remote.hpp"

namespace flopgate {

// A git directory, and the directories below whose modules/ its submodules may be kept.
struct SourceReader::Store {
  fs::path git_dir;
  std::vector<fs::path> module_homes;
};

namespace {

struct IndexEntry {
  std::string path;
  std::string object;
  bool is_submodule;
  bool is_sparse;
};

std::vector<IndexEntry> index_entries(const Git& git) {
  std::vector<IndexEntry> entries;
  for (const std::string& line : split(git.output({"ls-files", "-z", "-t", "--stage"}), '\0')) {
    const std::size_t tab = line.find('\t');
    const Strings fields = split(line.substr(0, tab), ' ');  // tag, mode, object, stage
    entries.push_back(
        {line.substr(tab + 1), fields.at(2), fields[1] == "160000", fields[0] == "S"});
  }
  return entries;
}

bool is_file_or_link(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  return fs::is_regular_file(status) || fs::is_symlink(status);
}

// A submodule's repository is kept under its name, which need not be its path.
std::string submodule_name(const fs::path& files, const std::string& path) {
  const auto paths = Git{files}.answer(
      {"config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"});
  for (const std::string& entry : split(paths.value_or(""), '\0')) {
    const auto name = glob_rewrite("submodule.*.path\n" + glob_escape(path), "*", entry);
    if (name && !contains(*name, "..")) return *name;
  }
  return path;
}

// "../lib.git" counts from the URL of the repository that holds the submodule.
std::string absolute_url(std::string_view url, std::string parent) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (parent.ends_with('/')) parent.pop_back();
  char separator = '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    const std::size_t last = parent.find_last_of("/:");
    if (url.starts_with("./") || last == std::string::npos) continue;
    separator = parent[last];
    parent.erase(last);
  }
  return parent + separator + std::string(url);
}

Strings with(Strings arguments, const Strings& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

}  // namespace

SourceReader::SourceReader(fs::path root, const std::vector<fs::path>& not_sources, fs::path stage,
                           std::optional<Environment> access)
    : root_(std::move(root)), stage_(std::move(stage)), access_(std::move(access)) {
  for (const fs::path& path : not_sources) {
    std::error_code is_pipe;
    const fs::path inside =
        fs::weakly_canonical(fs::absolute(path), is_pipe).lexically_relative(root_);
    if (!is_pipe && *inside.begin() != "..")
      exclusions_.push_back(":(exclude,literal)" + inside.string());
  }
}

Strings SourceReader::changes() const {
  const Strings status = {
      "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none", "--", "."};
  return split(Git{root_}.output(with(status, exclusions_)), '\n');
}

Sources SourceReader::working_tree() {
  remove_tree(stage_);
  Sources sources;
  add_working_tree("", sources);
  // The index may still list files below what is now a link; copying those would follow it.
  std::erase_if(sources.files, [&](const auto& file) {
    for (fs::path up = fs::path(file.first).parent_path(); !up.empty(); up = up.parent_path()) {
      if (sources.files.contains(up.string())) return true;
    }
    return false;
  });
  return sources;
}

Sources SourceReader::commit(const std::string& id) {
  remove_tree(stage_);
  Sources sources;
  add_commit(store_of(root_), id, "", sources);
  return sources;
}

// A partial clone and Git LFS fetch as files are written, so this too needs access.
Git SourceReader::git_in(const fs::path& git_dir, const fs::path& files) const {
  Git git{files, access_.value_or(Environment())};
  git.extra_environment.insert({{"GIT_DIR", git_dir}, {"GIT_WORK_TREE", files}});
  return git;
}

SourceReader::Store SourceReader::store_of(const fs::path& folder) const {
  const Git git{folder};
  const fs::path own = git.path("--git-dir");
  return {own, {own, git.path("--git-common-dir")}};
}

void SourceReader::add_working_tree(const std::string& prefix, Sources& sources) {
  const Git git{root_ / prefix};
  const auto add_from_disk = [&](const std::string& path) {
    const fs::path file = git.folder / path;
    if (is_file_or_link(file)) {
      sources.files[prefix + path] = file;
    } else if (fs::exists(file / ".git")) {
      add_working_tree(prefix + path + (path.ends_with('/') ? "" : "/"), sources);
    } else {
      return false;
    }
    return true;
  };

  std::optional<Sources> committed;  // fills in what a sparse checkout leaves out
  for (const IndexEntry& entry : index_entries(git)) {
    if (add_from_disk(entry.path)) continue;
    if (entry.is_submodule && (entry.is_sparse || fs::exists(git.folder / entry.path))) {
      add_submodule(store_of(git.folder), git.folder, prefix, entry.path, entry.object, sources);
    } else if (entry.is_sparse) {
      if (!committed) add_commit(store_of(git.folder), "HEAD", prefix, committed.emplace());
      sources.files.insert(committed->files.extract(prefix + entry.path));
    }
  }
  const Strings untracked = {"ls-files", "-z", "--others", "--exclude-standard", "--", "."};
  for (const std::string& path :
       split(git.output(with(untracked, prefix.empty() ? exclusions_ : Strings{})), '\0')) {
    // A linked worktree kept inside this one is another checkout, not part of this one.
    const bool is_worktree = path.ends_with('/') && fs::is_regular_file(git.folder / path / ".git");
    if (!is_worktree) add_from_disk(path);
  }
}

void SourceReader::add_commit(const Store& store, const std::string& id, const std::string& prefix,
                              Sources& sources) {
  const fs::path files = stage_ / std::to_string(staged_++);
  fs::create_directories(files);
  // With an index and a work tree of its own, git applies filters and leaves the user's alone.
  Git git = git_in(store.git_dir, files);
  git.extra_environment["GIT_INDEX_FILE"] = files.string() + ".index";
  git.output({"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "read-tree",
              "--reset", "-u", "--no-recurse-submodules", id});
  for (const IndexEntry& entry : index_entries(git)) {
    if (entry.is_submodule) {
      add_submodule(store, files, prefix, entry.path, entry.object, sources);
    } else {
      sources.files[prefix + entry.path] = files / entry.path;
    }
  }
}

void SourceReader::add_submodule(const Store& parent, const fs::path& parent_files,
                                 const std::string& prefix, const std::string& path,
                                 const std::string& id, Sources& sources) {
  std::vector<fs::path> homes;
  if (const fs::path folder = root_ / prefix / path; fs::exists(folder / ".git")) {
    homes.push_back(store_of(folder).git_dir);
  }
  const std::string name = submodule_name(parent_files, path);
  for (const fs::path& home : parent.module_homes) homes.push_back(home / "modules" / name);
  // Apart from git's own, where `git submodule update` would trip over a bare repository.
  homes.push_back(parent.git_dir / "flopgate" / "modules" / name);
  const auto exists = [](const fs::path& home) { return fs::exists(home); };
  if (access_ && left_empty_ && std::ranges::count(*left_empty_, prefix + path) == 0 &&
      std::ranges::none_of(homes, exists)) {
    clone_submodule(parent, parent_files, name, id, homes.back());
  }

  for (const fs::path& git_dir : homes) {
    const Git git = git_in(git_dir, parent_files);
    if (access_ && fs::exists(git_dir)) Remote(git).try_fetch_commit(id);
    if (git.answer({"cat-file", "-e", id + "^{commit}"})) {
      add_commit({git_dir, homes}, id, prefix + path + "/", sources);
      return;
    }
  }
  sources.missing_submodules.push_back(prefix + path);
}

void SourceReader::clone_submodule(const Store& parent, const fs::path& parent_files,
                                   const std::string& name, const std::string& id,
                                   const fs::path& git_dir) const {
  const Git outer = git_in(parent.git_dir, parent_files);
  const auto url = outer.answer({"config", "--file", ".gitmodules", "submodule." + name + ".url"});
  if (!url) return;
  Git{root_}.output({"init", "--quiet", "--bare", "--template=",
                     fmt::format("--object-format=sha{}", id.size() == 64 ? 256 : 1), git_dir});
  Git git = git_in(git_dir, parent_files);
  git.extra_environment["GIT_PROTOCOL_FROM_USER"] = "0";
  git.output({"config", "--", "remote.origin.url",
              absolute_url(*url, outer.answer({"config", "remote.origin.url"}).value_or(""))});
  if (!git.answer({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1",
                   "origin", id})) {
    remove_tree(git_dir);
  }
}

}  // namespace flopgate
