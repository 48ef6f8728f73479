#include "workspace/sources.hpp"

#include <ctime>
#include <set>

#include "text/glob.hpp"

namespace flopgate {

namespace {

struct IndexEntry {
  std::string path;
  std::string mode_and_object;
  bool is_sparse;

  bool is_submodule() const { return mode_and_object.starts_with("160000"); }
  std::string object() const { return mode_and_object.substr(mode_and_object.find(' ') + 1); }
};

// Removes the first of some fields that each end with a zero byte, and returns it.
std::string_view take_field(std::string_view& fields) {
  const std::string_view field = fields.substr(0, fields.find('\0'));
  fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  return field;
}

std::vector<IndexEntry> index_entries(const Git& git) {
  std::vector<IndexEntry> entries;
  const std::string listed = git.output({"ls-files", "-z", "-t", "--stage"});
  for (std::string_view rest = listed; !rest.empty();) {
    const std::string_view line = take_field(rest);  // "TAG MODE OBJECT STAGE<tab>PATH"
    const std::size_t tab = line.find('\t');
    entries.push_back(
        {std::string(line.substr(tab + 1)), std::string(line.substr(2, tab - 4)), line[0] == 'S'});
  }
  return entries;
}

// A file that changed just now may change again within the same tick, which on some file systems
// lasts two seconds. Only its content can tell.
std::uint64_t version_on_disk(const FileStatus& status, std::time_t now) {
  constexpr std::time_t kSecondsToSettle = 3;
  return status.st_ctim.tv_sec + kSecondsToSettle <= now ? status.stamp() : 0;
}

// The index may still list files below what is now a link; copying those would follow it.
void drop_files_below_files(std::map<std::string, SourceFile>& files) {
  for (auto file = files.begin(); file != files.end(); ++file) {
    const auto next = std::next(file);
    if (next == files.end() || !next->first.starts_with(file->first)) continue;
    files.erase(files.lower_bound(file->first + '/'),
                files.lower_bound(file->first + char{'/' + 1}));
  }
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

// For an index of our own, which holds the whole commit in one file.
std::string output_of_whole(const Git& git, const Strings& arguments, std::string input = "") {
  return git.output(
      with({"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"}, arguments),
      std::move(input));
}

// What git writes for a file follows from its mode, its object, its attributes and git's settings.
// A filter is a program that may give anything, so its files get no version. Those of Git LFS are
// added to `large`.
std::vector<std::uint64_t> versions_in_commit(const Git& git,
                                              const std::vector<IndexEntry>& entries,
                                              Strings& large) {
  const std::string settings = git.answer({"config", "--get-regexp", "^core\\."}).value_or("");
  std::string paths;
  for (const IndexEntry& entry : entries) paths.append(entry.path) += '\0';
  // A path, a name and a value for each attribute that is set, in the order of the paths.
  const std::string attributes =
      output_of_whole(git, {"check-attr", "--cached", "--all", "-z", "--stdin"}, std::move(paths));
  std::string_view rest = attributes;
  const std::hash<std::string> hash;
  const std::string common = std::to_string(hash(settings));
  std::vector<std::uint64_t> versions;
  versions.reserve(entries.size());
  for (const IndexEntry& entry : entries) {
    std::string facts = common + entry.mode_and_object;
    bool is_filtered = false;
    while (rest.substr(0, rest.find('\0')) == entry.path) {
      take_field(rest);
      const std::string_view name = take_field(rest);
      const std::string_view value = take_field(rest);
      is_filtered = is_filtered || name == "filter";
      if (name == "filter" && value == "lfs") large.push_back(entry.path);
      facts.append(" ").append(name).append("=").append(value);
    }
    versions.push_back(is_filtered ? 0 : hash(facts));
  }
  if (!rest.empty()) throw Error("git check-attr named a file that it was not asked about");
  return versions;
}

// Writes some of the `count` files of a commit that is in the index.
void write_from_commit(const Git& git, const std::string& id, std::size_t count,
                       const Strings& paths) {
  // Only for a whole tree does git fetch in batches what a partial clone or Git LFS lacks.
  constexpr std::size_t kMostSingleFetches = 20;
  if (2 * paths.size() > count ||
      (paths.size() > kMostSingleFetches &&
       git.answer({"config", "--get-regexp", "\\.(promisor|partialclone)$"}))) {
    output_of_whole(git, {"read-tree", "--reset", "-u", "--no-recurse-submodules", id});
  } else {
    output_of_whole(git, {"checkout-index", "--force", "-z", "--stdin"}, join(paths, {"\0", 1}));
  }
}

bool is_lfs_pointer(const fs::path& file) {
  constexpr std::uintmax_t kLargestPointer = 1024;
  return fs::file_size(file) < kLargestPointer &&
         try_read_file(file).value_or("").starts_with("version https://git-lfs.github.com/spec/");
}

// Of a commit's `large` files, those to download, if not all. A file stays a pointer where the
// user's checkout has a pointer. One that the checkout lacks goes the way of the others.
std::optional<std::set<std::string>> lfs_files_wanted(const Git& git, const fs::path& checkout,
                                                      const Strings& large) {
  std::set<std::string> wanted;
  Strings absent;
  for (const std::string& path : large) {
    if (!fs::is_regular_file(checkout / path)) {
      absent.push_back(path);
    } else if (!is_lfs_pointer(checkout / path)) {
      wanted.insert(path);
    }
  }
  const bool has_none = !large.empty() && absent.size() == large.size();
  if (!wanted.empty() ||
      (has_none && git.answer({"config", "--bool", "core.sparseCheckout"}) != "true")) {
    wanted.insert(absent.begin(), absent.end());
  }
  return wanted.size() == large.size() ? std::nullopt : std::optional(wanted);
}

void write_with_lfs_files(const Git& git, const std::string& id, std::size_t count,
                          const std::optional<std::set<std::string>>& wanted,
                          const Strings& paths) {
  if (!wanted) return write_from_commit(git, id, count, paths);
  Git pointers = git;
  pointers.extra_environment["GIT_LFS_SKIP_SMUDGE"] = "1";
  write_from_commit(pointers, id, count, paths);
  Strings whole = paths;
  std::erase_if(whole, [&](const std::string& path) { return !wanted->contains(path); });
  if (whole.empty()) return;
  for (const std::string& path : whole) fs::remove(git.folder / path);  // or git thinks it done
  output_of_whole(git, {"checkout-index", "-z", "--stdin"}, join(whole, {"\0", 1}));
}

}  // namespace

void Sources::write_out(const Strings& paths) const {
  std::map<const SourceFolder*, Strings> by_folder;
  for (const std::string& path : paths) {
    const SourceFolder& folder = *files.at(path).folder;
    if (folder.write_out) by_folder[&folder].push_back(path.substr(folder.prefix.size()));
  }
  for (const auto& [folder, some] : by_folder) folder->write_out(some);
}

void Sources::write_out_all() const {
  Strings paths;
  for (const auto& file : files) paths.push_back(file.first);
  write_out(paths);
}

fs::path Sources::place_of(const std::string& path) const {
  const SourceFolder& folder = *files.at(path).folder;
  return folder.path / path.substr(folder.prefix.size());
}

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
  drop_files_below_files(sources.files);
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
  const Git git{root_ / prefix};  // it ends with a slash
  const auto folder = std::make_shared<const SourceFolder>(SourceFolder{prefix, git.folder});
  const std::time_t now = std::time(nullptr);
  const auto add_from_disk = [&](const std::string& path) {
    const FileStatus status(git.folder.native() + path);
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
      sources.files.insert_or_assign(sources.files.end(), prefix + path,
                                     SourceFile{folder, version_on_disk(status, now)});
    } else if (fs::exists(git.folder / path / ".git")) {
      add_working_tree(prefix + path + (path.ends_with('/') ? "" : "/"), sources);
    } else {
      return false;
    }
    return true;
  };

  std::optional<Sources> committed;  // fills in what a sparse checkout leaves out
  for (const IndexEntry& entry : index_entries(git)) {
    if (add_from_disk(entry.path)) continue;
    if (entry.is_submodule() && (entry.is_sparse || fs::exists(git.folder / entry.path))) {
      add_submodule(store_of(git.folder), git.folder, prefix, entry.path, entry.object(), sources);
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
  output_of_whole(git, {"read-tree", "--no-recurse-submodules", id});
  const std::vector<IndexEntry> entries = index_entries(git);
  Strings large;
  const std::vector<std::uint64_t> versions = versions_in_commit(git, entries, large);
  const auto folder = std::make_shared<const SourceFolder>(
      SourceFolder{prefix, files,
                   std::bind_front(write_with_lfs_files, git, id, entries.size(),
                                   lfs_files_wanted(git, root_ / prefix, large))});
  if (std::ranges::count(entries, ".gitmodules", &IndexEntry::path) > 0)
    folder->write_out({".gitmodules"});
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const IndexEntry& entry = entries[i];
    if (entry.is_submodule()) {
      add_submodule(store, files, prefix, entry.path, entry.object(), sources);
    } else {
      sources.files.insert_or_assign(sources.files.end(), prefix + entry.path,
                                     SourceFile{folder, versions[i]});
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
