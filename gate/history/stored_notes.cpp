#include "history/stored_notes.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

#include "forge/forge.hpp"
#include "history/notes.hpp"
#include "history/record.hpp"

namespace flopgate {
namespace {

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
  git.output({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc",
              "--no-write-fetch-head", "--no-filter", "--no-prune", "--refmap=", "--", remote,
              fmt::format("+{}:{}", kNotesRef, kFetchedNotesRef)});
  return ref_target(git, kFetchedNotesRef);
}

void merge_their_notes(const Git& git, const std::string& version, const NoteMerger& merge) {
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
    if (their_texts[commit] != base_texts[commit]) text = merge(commit, their_texts[commit], text);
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

NoteMerger record_merger(const Say& warn) {
  return [&warn](const std::string& commit, const std::string& theirs, const std::string& ours) {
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
  };
}

}  // namespace

bool fetch_notes(const Git& git, const std::string& remote, const NoteMerger& merge) {
  const NotesLock lock(git);
  const std::optional<std::string> theirs = fetch_their_notes(git, remote);
  if (theirs) merge_their_notes(git, *theirs, merge);
  return theirs.has_value();
}

bool push_notes(const Git& git, const std::string& remote, const NoteMerger& merge) {
  const NotesLock lock(git);
  std::optional<std::string> theirs;
  for (int round = 1, in_vain = 0;; ++round) {
    const std::optional<std::string> before = std::exchange(theirs, fetch_their_notes(git, remote));
    in_vain = theirs == before ? in_vain + 1 : 1;
    if (theirs) merge_their_notes(git, *theirs, merge);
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

std::size_t add_records(const Git& git, const std::map<std::string, std::vector<Record>>& records) {
  const NotesLock lock(git);
  const Notes notes(git);
  Strings commits;
  for (const auto& [commit, some] : records) commits.push_back(commit);
  std::map<std::string, std::string> texts = notes.read(commits);
  for (const auto& [commit, some] : records) {
    if (parse_note(texts[commit]).is_newer) throw Error("{}", newer_note_message(commit));
    std::string lines;
    for (const Record& record : some) lines += render_record(record);
    std::string text = with_lines(texts[commit], lines);
    if (text == texts[commit]) {
      texts.erase(commit);
    } else {
      texts[commit] = std::move(text);
    }
  }
  if (!texts.empty()) notes.store_with(texts, "Record " + counted(texts.size(), "commit"));
  return texts.size();
}

bool fetch_records(const Git& git, const std::string& remote, const Say& warn) {
  return fetch_notes(git, remote, record_merger(warn));
}

bool push_records(const Git& git, const std::string& remote, const Say& warn) {
  return push_notes(git, remote, record_merger(warn));
}

}  // namespace flopgate
