#include "history/notes.hpp"

#include <random>
#include <thread>

#include "forge/forge.hpp"

namespace flopgate {
namespace {

constexpr const char* kNotesRef = "refs/notes/flopgate";
constexpr const char* kStagedNotesRef = "refs/flopgate/staged-notes";
constexpr const char* kFetchedNotesRef = "refs/flopgate/fetched-notes";

// Bounds the memory that reading takes.
constexpr std::uint64_t kNoteBytesAtOnce = std::uint64_t{8} << 20;

// From a line of `git cat-file --batch-check`: "ID blob SIZE", or "ID missing".
std::optional<std::uint64_t> readable_size(const std::string& line) {
  const Strings words = split(line, ' ');
  if (words.size() != 3 || words[1] != "blob" || std::stoull(words[2]) > kLargestNote) return {};
  return std::stoull(words[2]);
}

[[noreturn]] void refuse_unreadable(const std::string& commit) {
  throw Error("the note on {} is missing, or larger than the limit of {} MiB", commit,
              kLargestNote >> 20);
}

// What a ref points to, if it exists.
std::optional<std::string> ref_target(const Git& git, const std::string& ref) {
  // Unlike show-ref, it fails only if git does.
  const std::string target(trim(git.output({"for-each-ref", "--format=%(objectname)", ref})));
  return is_commit_id(target) ? std::optional(target) : std::nullopt;
}

// The right to change the notes, among the processes that share a repository.
class NotesLock {
 public:
  explicit NotesLock(const Git& git)
      : folder_(git.path("--git-common-dir")), lock_(folder_ / "flopgate-notes", [] {}) {
    // A killed git leaves its own lock behind. A living one holds it for milliseconds.
    constexpr double kPatience = 2;
    for (const std::string ref : {kNotesRef, kFetchedNotesRef, kStagedNotesRef}) {
      const fs::path left = folder_ / (ref + ".lock");
      for (const Stopwatch waited; fs::exists(left);) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        if (waited.seconds() > kPatience) fs::remove(left);
      }
    }
  }

 private:
  fs::path folder_;
  FileLock lock_;
};

// In every round one writer wins, so this is the most that may race.
constexpr int kMostPushes = 100;

// A refusal is final unless the remote's notes have moved since, or were about to.
constexpr int kMostPushesInVain = 3;

std::optional<std::string> fetch_their_notes(const Git& git, const std::string& remote) {
  const std::string listed = git.output({"ls-remote", "--", remote, kNotesRef});
  const std::size_t tab = listed.find(fmt::format("\t{}\n", kNotesRef));
  if (tab == std::string::npos) return std::nullopt;
  const std::size_t start = listed.rfind('\n', tab) + 1;
  const std::string theirs = listed.substr(start, tab - start);
  if (theirs == ref_target(git, kNotesRef) || theirs == ref_target(git, kFetchedNotesRef)) {
    return theirs;
  }
  // The empty refmap keeps a configured refspec from overwriting our notes.
  git.fetch({"--no-filter", "--no-prune", "--refmap=", "--", remote,
             fmt::format("+{}:{}", kNotesRef, kFetchedNotesRef)});
  return ref_target(git, kFetchedNotesRef);
}

// So that an import that one side undid stays undone.
std::string without_imports_dropped(const std::string& note, const std::string& base,
                                    const std::string& other) {
  const Strings before = split(base, '\n');
  const Strings kept = split(other, '\n');
  std::string text = note;
  for (const std::string& line : before) {
    if (import_of(line) && std::ranges::count(kept, line) == 0)
      text = replace_all(text, fmt::format("{}\n", line), "");
  }
  return text;
}

std::string commit_header(const char* ref, const std::string& message,
                          const std::optional<std::string>& parent) {
  return fmt::format("commit {}\ncommitter flopgate <flopgate@localhost> now\ndata {}\n{}\n{}", ref,
                     message.size() + 1, message, parent ? "from " + *parent + "\n" : "");
}

// A commit's note, where both the remote and we have changed it.
std::string merged_note(const std::string& commit, const std::string& theirs,
                        const std::string& ours, const Say& warn) {
  std::string both = with_lines(theirs, ours);
  if (both == theirs) return both;
  if (with_lines(ours, theirs) == ours) return ours;
  const bool theirs_is_newer = parse_note(theirs).is_newer;
  const bool ours_is_newer = parse_note(ours).is_newer;
  if (theirs_is_newer && ours_is_newer) throw Error("{}", newer_note_message(commit));
  if (!theirs_is_newer && !ours_is_newer) return both;
  warn(fmt::format("{}; the older note that it displaces stays in: git log -p {}",
                   newer_note_message(commit), kNotesRef));
  return theirs_is_newer ? theirs : ours;
}

void merge_their_notes(const Git& git, const std::string& version, const Say& warn) {
  const std::optional<std::string> own = ref_target(git, kNotesRef);
  const auto common = own ? git.answer({"merge-base", *own, version}) : std::nullopt;
  if (common == version) return;
  if (common == own) {
    git.output({"update-ref", kNotesRef, version, own.value_or("")});
    return;
  }
  const Notes base(git, common);
  const Notes ours(git, own);
  const Notes theirs(git, version);
  const Strings changed = ours.differences(base);
  std::map<std::string, std::string> texts = ours.read(changed);
  std::map<std::string, std::string> their_texts = theirs.read(changed);
  std::map<std::string, std::string> base_texts = base.read(changed);
  for (const std::string& commit : changed) {
    std::string& text = texts[commit];
    const std::string& other = their_texts[commit];
    const std::string& before = base_texts[commit];
    if (other == before) continue;
    text = merged_note(commit, without_imports_dropped(other, before, text),
                       without_imports_dropped(text, before, other), warn);
  }
  theirs.store_with(texts, "Merge notes", own);
}

// At random, so that writers who collided part ways.
void wait_before_push(int round) {
  std::random_device random;
  const int longest = std::min(200 * round, 2000);
  std::this_thread::sleep_for(
      std::chrono::milliseconds(std::uniform_int_distribution(longest / 4, longest)(random)));
}

}  // namespace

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

Strings Notes::commits() const {
  Strings ids;
  for (const auto& [commit, entry] : entries_) ids.push_back(commit);
  return ids;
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
  const Strings heads = split(git_.output({"cat-file", "--batch-check"}, blobs), '\n');

  for (std::size_t next = 0; next < places.size();) {
    std::size_t end = next;
    blobs.clear();
    for (std::uint64_t bytes = 0; end < places.size() && bytes < kNoteBytesAtOnce; ++end) {
      const std::optional<std::uint64_t> size = readable_size(heads.at(end));
      if (size) blobs += entries_.at(commits[places[end]]).blob + "\n";
      bytes += size.value_or(0);
    }
    // Each follows its head line, and ends with a line feed that is not its own.
    const std::string batch = git_.output({"cat-file", "--batch", "--buffer"}, blobs);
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
    if (!text) refuse_unreadable(commits[place]);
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

std::string Notes::changes_for(const std::map<std::string, std::string>& texts) const {
  std::string stream;
  for (const auto& [commit, text] : texts) {
    if (text.size() > kLargestNote) {
      throw Error("the note on {} would pass the limit of {} MiB", commit, kLargestNote >> 20);
    }
    if (has(commit)) stream += "D " + entries_.at(commit).path + "\n";
    if (text.empty()) continue;
    stream += fmt::format("M 100644 inline {}/{}\ndata {}\n{}\n", commit.substr(0, 2),
                          commit.substr(2), text.size(), text);
  }
  return stream + "done\n";
}

void Notes::store_with(const std::map<std::string, std::string>& texts, const std::string& message,
                       const std::optional<std::string>& merged) const {
  // Without --force it moves the ref only forward, and atomically.
  git_.output({"fast-import", "--quiet", "--done", "--date-format=now"},
              commit_header(kNotesRef, message, version_) +
                  (merged ? "merge " + *merged + "\n" : "") + changes_for(texts));
}

std::string Notes::stage(const std::map<std::string, std::string>& texts,
                         const std::string& message,
                         const std::optional<std::string>& parent) const {
  git_.output({"fast-import", "--quiet", "--done", "--force", "--date-format=now"},
              commit_header(kStagedNotesRef, message, parent) + changes_for(texts));
  return ref_target(git_, kStagedNotesRef).value();
}

bool fetch_records(const Git& git, const std::string& remote, const Say& warn) {
  const NotesLock lock(git);
  const std::optional<std::string> theirs = fetch_their_notes(git, remote);
  if (theirs) merge_their_notes(git, *theirs, warn);
  return theirs.has_value();
}

bool push_records(const Git& git, const std::string& remote, const Say& warn) {
  const NotesLock lock(git);
  std::optional<std::string> theirs;
  for (int round = 1, in_vain = 0;; ++round) {
    const std::optional<std::string> before = std::exchange(theirs, fetch_their_notes(git, remote));
    in_vain = theirs == before ? in_vain + 1 : 1;
    if (theirs) merge_their_notes(git, *theirs, warn);
    if (ref_target(git, kNotesRef) == theirs) return false;
    try {
      git.output({"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--no-signed",
                  "--", remote, fmt::format("{0}:{0}", kNotesRef)});
      return true;
    } catch (const Error& error) {
      if (round < kMostPushes && in_vain < kMostPushesInVain) {
        wait_before_push(round);
        continue;
      }
      throw Error("the notes were not pushed, and remain here; {}\n{}",
                  current_forge().words().allow_pushing, error.what());
    }
  }
}

std::string newer_note_message(const std::string& commit) {
  return fmt::format("the note on {} is of a newer format, and is left as it is; upgrade flopgate",
                     commit);
}

std::size_t edit_notes(
    const Git& git, const Strings& commits, const std::string& message,
    const std::function<std::string(const std::string&, const std::string&)>& edit) {
  const NotesLock lock(git);
  const Notes notes(git);
  std::optional<std::string> staged;
  std::map<std::string, std::string> texts;
  std::size_t bytes = 0;
  std::size_t changed = 0;
  const auto change = [&](const std::string& commit, const std::string& old) {
    std::string text = edit(commit, old);
    if (text == old) return;
    if (parse_note(old).is_newer) throw Error("{}", newer_note_message(commit));
    if (std::exchange(bytes, bytes + text.size()) >= kNoteBytesAtOnce) {
      staged = notes.stage(std::exchange(texts, {}), message, staged ? staged : notes.version());
      bytes = text.size();
    }
    texts[commit] = std::move(text);
    ++changed;
  };
  notes.read(commits, [&](std::size_t place, std::optional<std::string_view> text) {
    if (!text) refuse_unreadable(commits[place]);
    change(commits[place], std::string(*text));
  });
  for (const std::string& commit : commits) {
    if (!notes.has(commit)) change(commit, "");
  }
  if (staged) {
    git.output({"update-ref", kNotesRef, notes.stage(texts, message, staged),
                notes.version().value_or("")});
    git.output({"update-ref", "-d", kStagedNotesRef});
  } else if (changed > 0) {
    notes.store_with(texts, message);
  }
  return changed;
}

std::size_t add_records(const Git& git, const std::map<std::string, std::vector<Record>>& records) {
  Strings commits;
  for (const auto& [commit, some] : records) commits.push_back(commit);
  return edit_notes(git, commits, "Record " + counted(commits.size(), "commit"),
                    [&](const std::string& commit, const std::string& text) {
                      std::string lines;
                      for (const Record& record : records.at(commit))
                        lines += render_record(record);
                      return with_lines(text, lines);
                    });
}

}  // namespace flopgate
