#include "workspace/checkout.hpp"

#include "os/interrupt.hpp"

namespace flopgate {
namespace {

bool same_file(const fs::path& copy, const fs::path& source) {
  std::error_code absent;
  const fs::file_status have = fs::symlink_status(copy, absent);
  const fs::file_status want = fs::symlink_status(source);
  if (have.type() != want.type()) return false;
  if (fs::is_symlink(want)) return fs::read_symlink(copy) == fs::read_symlink(source);
  const bool same_mode =
      ((have.permissions() ^ want.permissions()) & fs::perms::owner_exec) == fs::perms::none;
  return same_mode && same_content(copy, source);
}

bool is_real_folder(const fs::path& path) {
  return fs::is_directory(fs::symlink_status(path));
}

void prune(const fs::path& folder, const std::string& prefix, const Paths& keep) {
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    const std::string path = prefix + entry.filename().string();
    if (path == ".git" || keep.contains(path)) continue;
    const auto below = keep.lower_bound(path + "/");
    if (is_real_folder(entry) && below != keep.end() && below->starts_with(path + "/")) {
      prune(entry, path + "/", keep);
    } else {
      remove_tree(entry);
    }
  }
}

}  // namespace

Changes find_changes(const fs::path& folder, const Paths& present, const Sources& sources) {
  Changes changes;
  for (const auto& [path, source] : sources.files) {
    throw_if_interrupted();
    if (!present.contains(path)) {
      changes.added.push_back(path);
    } else if (!same_file(folder / path, source)) {
      changes.modified.push_back(path);
    }
  }
  for (const std::string& path : present) {
    if (!sources.files.contains(path)) changes.removed.push_back(path);
  }
  return changes;
}

void copy_sources(const fs::path& folder, const Strings& paths, const Sources& sources) {
  for (const std::string& path : paths) {
    throw_if_interrupted();
    // Never through a link, which could lead out of the folder.
    fs::path parent = folder;
    for (const fs::path& part : fs::path(path).parent_path()) {
      if (is_real_folder(parent /= part)) continue;
      fs::remove(parent);
      fs::create_directory(parent);
    }
    remove_tree(folder / path);
    fs::copy(sources.files.at(path), folder / path, fs::copy_options::copy_symlinks);
  }
}

void remove_all_but(const fs::path& folder, const Paths& keep) {
  prune(folder, "", keep);
}

void lend_history(const fs::path& folder, const fs::path& root,
                  const std::optional<std::string>& commit) {
  const Git user{root};
  const fs::path own = folder / ".git";
  const fs::path common = user.path("--git-common-dir");
  remove_tree(own);
  Git{folder, {{"GIT_DEFAULT_REF_FORMAT", "files"}}}.output(
      {"init", "--quiet", "--template=",
       "--object-format=" + user.answer({"rev-parse", "--show-object-format"}).value_or("sha1")});
  write_file(own / "objects/info/alternates", (common / "objects").string() + "\n");
  write_file(own / "packed-refs",
             user.output({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"}));
  if (fs::exists(common / "shallow")) fs::copy(common / "shallow", own / "shallow");
  if (commit) write_file(own / "HEAD", *commit + "\n");
}

}  // namespace flopgate
