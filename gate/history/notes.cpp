#include "history/notes.hpp"

#include <chrono>
#include <thread>

#include "text/strings.hpp"

namespace flopgate {
namespace {

// Bounds the memory that reading takes.
constexpr std::uint64_t kNoteBytesAtOnce = std::uint64_t{8} << 20;

std::string output_for(Git git, const Strings& arguments, std::string input) {
  git.input = std::move(input);
  return git.output(arguments);
}

// From a line of `git cat-file --batch-check`: "ID blob SIZE", or "ID missing".
std::optional<std::uint64_t> readable_size(const std::string& line) {
  const Strings words = split(line, ' ');
  if (words.size() != 3 || words[1] != "blob" || std::stoull(words[2]) > kLargestNote) return {};
  return std::stoull(words[2]);
}

}  // namespace

std::optional<std::string> ref_target(const Git& git, const std::string& ref) {
  // Unlike show-ref, it fails only if git does.
  const std::string target(trim(git.output({"for-each-ref", "--format=%(objectname)", ref})));
  return is_commit_id(target) ? std::optional(target) : std::nullopt;
}

Notes::Notes(const Git& git) : Notes(git, ref_target(git, kNotesRef)) {}

Notes::Notes(Git git, std::optional<std::string> version)
    : git_(std::move(git)), version_(std::move(version)) {
  if (!version_) return;
  // "MODE TYPE ID<tab>PATH", where the path is a commit's id with any slashes.
  for (const std::string& line : split(git_.output({"ls-tree", "-rz", *version_}), '\0')) {
    const std::size_t tab = line.find('\t');
    const std::size_t id = line.rfind(' ', tab) + 1;
    const std::string path = line.substr(tab + 1);
    const std::string commit = replace_all(path, "/", "");
    if (is_commit_id(commit)) entries_[commit] = {path, line.substr(id, tab - id)};
  }
}

void Notes::read(
    const Strings& commits,
    const std::function<void(std::size_t, std::optional<std::string_view>)>& take) const {
  std::vector<std::size_t> places;
  std::string blobs;
  for (std::size_t place = 0; place < commits.size(); ++place) {
    if (!has(commits[place])) continue;
    places.push_back(place);
    blobs += entries_.at(commits[place]).blob + "\n";
  }
  if (places.empty()) return;
  const Strings heads = split(output_for(git_, {"cat-file", "--batch-check"}, blobs), '\n');

  for (std::size_t next = 0; next < places.size();) {
    std::size_t end = next;
    blobs.clear();
    for (std::uint64_t bytes = 0; end < places.size() && bytes < kNoteBytesAtOnce; ++end) {
      const std::optional<std::uint64_t> size = readable_size(heads.at(end));
      if (size) blobs += entries_.at(commits[places[end]]).blob + "\n";
      bytes += size.value_or(0);
    }
    // Each follows its head line, and ends with a line feed that is not its own.
    const std::string batch = output_for(git_, {"cat-file", "--batch", "--buffer"}, blobs);
    for (std::size_t at = 0; next < end; ++next) {
      std::optional<std::string_view> text;
      if (const std::optional<std::uint64_t> size = readable_size(heads[next])) {
        text = std::string_view(batch).substr(at + heads[next].size() + 1, *size);
        at += heads[next].size() + *size + 2;
      }
      take(places[next], text);
    }
  }
}

std::map<std::string, std::string> Notes::read(const Strings& commits) const {
  std::map<std::string, std::string> texts;
  read(commits, [&](std::size_t place, std::optional<std::string_view> text) {
    if (!text) {
      throw Error("the note on {} is missing, or larger than the limit of {} MiB", commits[place],
                  kLargestNote >> 20);
    }
    texts[commits[place]] = *text;
  });
  return texts;
}

Strings Notes::differences(const Notes& other) const {
  Strings commits;
  for (const auto& [commit, entry] : entries_) {
    if (!other.has(commit) || other.entries_.at(commit).blob != entry.blob) {
      commits.push_back(commit);
    }
  }
  for (const auto& [commit, entry] : other.entries_) {
    if (!has(commit)) commits.push_back(commit);
  }
  return commits;
}

void Notes::store_with(const std::map<std::string, std::string>& texts, const std::string& message,
                       const std::optional<std::string>& merged) const {
  std::string stream =
      fmt::format("commit {}\ncommitter flopgate <flopgate@localhost> now\ndata {}\n{}\n",
                  kNotesRef, message.size() + 1, message);
  if (version_) stream += "from " + *version_ + "\n";
  if (merged) stream += "merge " + *merged + "\n";
  for (const auto& [commit, text] : texts) {
    if (text.size() > kLargestNote) {
      throw Error("the note on {} would pass the limit of {} MiB", commit, kLargestNote >> 20);
    }
    if (has(commit)) stream += "D " + entries_.at(commit).path + "\n";
    if (text.empty()) continue;
    stream += fmt::format("M 100644 inline {}/{}\ndata {}\n{}\n", commit.substr(0, 2),
                          commit.substr(2), text.size(), text);
  }
  // Without --force it moves the ref only forward, and atomically.
  output_for(git_, {"fast-import", "--quiet", "--done", "--date-format=now"}, stream + "done\n");
}

NotesLock::NotesLock(const Git& git)
    : folder_(git.path("--git-common-dir")), lock_(folder_ / "flopgate-notes", [] {}) {
  // A killed git leaves its own lock behind. A living one holds it for milliseconds.
  constexpr double kPatience = 2;
  for (const std::string ref : {kNotesRef, kFetchedNotesRef}) {
    const fs::path left = folder_ / (ref + ".lock");
    for (const Stopwatch waited; fs::exists(left);) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      if (waited.seconds() > kPatience) fs::remove(left);
    }
  }
}

}  // namespace flopgate
