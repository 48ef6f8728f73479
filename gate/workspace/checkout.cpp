#include "workspace/checkout.hpp"

#include <array>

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

// Whether a path's folders are all real ones. `checked` is the last folder for which that was so.
bool has_real_parents(const fs::path& root, const std::string& path, std::string& checked) {
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
    if (checked.compare(0, slash + 1, path, 0, slash + 1) == 0) continue;
    if (!is_real_folder(root / path.substr(0, slash))) return false;
    checked = path.substr(0, slash + 1);
  }
  return true;
}

std::uint64_t record_of(const std::string& path, std::uint64_t version, const FileStatus& copy) {
  const std::array<std::uint64_t, 3> facts = {std::hash<std::string>()(path), version,
                                              copy.stamp()};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

}  // namespace

KnownCopies::KnownCopies(fs::path file, fs::path folder)
    : file_(std::move(file)), folder_(std::move(folder)) {
  // A damaged record is one that matches nothing.
  const std::string bytes = try_read_file(file_).value_or("");
  old_.resize(bytes.size() / sizeof(std::uint64_t));
  std::copy_n(bytes.data(), old_.size() * sizeof(std::uint64_t),
              reinterpret_cast<char*>(old_.data()));
  if (!std::ranges::is_sorted(old_)) old_.clear();
}

bool KnownCopies::vouches_for(const std::string& path, const SourceFile& source) {
  if (source.version == 0) return false;
  const std::uint64_t record =
      record_of(path, source.version, FileStatus(folder_.native() + "/" + path));
  const bool is_known = std::ranges::binary_search(old_, record);
  if (is_known) {
    new_.push_back(record);
  } else {
    unknown_.emplace_back(path, source.version);
  }
  return is_known;
}

void KnownCopies::save() {
  if (unknown_.empty()) return;
  // A copy from this very tick of the file system's clock could change and keep its stamp.
  write_file(file_, "\n");
  const std::int64_t now = FileStatus(file_).changed();
  for (const auto& [path, version] : unknown_) {
    const FileStatus copy(folder_.native() + "/" + path);
    if (copy.st_mode != 0 && copy.changed() < now) new_.push_back(record_of(path, version, copy));
  }
  std::ranges::sort(new_);
  write_file(file_, {reinterpret_cast<const char*>(new_.data()), new_.size() * sizeof new_[0]});
}

Changes find_changes(const fs::path& folder, const Paths& present, const Sources& sources,
                     KnownCopies& known) {
  Changes changes;
  Strings unsure;
  std::string checked;
  auto old = present.begin();
  for (const auto& [path, source] : sources.files) {
    throw_if_interrupted();
    for (; old != present.end() && *old < path; ++old) changes.removed.push_back(*old);
    const bool is_known = known.vouches_for(path, source);
    if (old == present.end() || *old != path) {
      changes.added.push_back(path);
      continue;
    }
    ++old;
    if (!has_real_parents(folder, path, checked)) {
      changes.modified.push_back(path);
    } else if (!is_known) {
      unsure.push_back(path);
    }
  }
  changes.removed.insert(changes.removed.end(), old, present.end());

  Strings needed = unsure;
  append(needed, changes.added);
  append(needed, changes.modified);
  sources.write_out(needed);
  for (const std::string& path : unsure) {
    throw_if_interrupted();
    if (!same_file(folder / path, sources.place_of(path))) changes.modified.push_back(path);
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
    fs::copy(sources.place_of(path), folder / path, fs::copy_options::copy_symlinks);
  }
}

void remove_all_but(const fs::path& folder, const Paths& keep) {
  walk(folder, [&](const std::string& path, bool is_folder) {
    if (path == ".git" || keep.contains(path)) return false;
    const auto below = keep.lower_bound(path + "/");
    if (is_folder && below != keep.end() && below->starts_with(path + "/")) return true;
    remove_tree(folder / path);
    return false;
  });
}

void lend_history(const fs::path& folder, const fs::path& root,
                  const std::optional<std::string>& commit) {
  const Git user{root};
  const fs::path own = folder / ".git";
  const fs::path common = user.path("--git-common-dir");
  remove_tree(own);
  // Variables, as an older git refuses the options.
  const std::string hash = user.answer({"rev-parse", "--show-object-format"}).value_or("sha1");
  Git{folder, {{"GIT_DEFAULT_REF_FORMAT", "files"}, {"GIT_DEFAULT_HASH", hash}}}.output(
      {"init", "--quiet", "--template="});
  write_file(own / "objects/info/alternates", (common / "objects").string() + "\n");
  write_file(own / "packed-refs",
             user.output({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"}));
  if (fs::exists(common / "shallow")) fs::copy(common / "shallow", own / "shallow");
  if (commit) write_file(own / "HEAD", *commit + "\n");
}

}  // namespace flopgate
