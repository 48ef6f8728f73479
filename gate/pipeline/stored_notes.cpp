#include "pipeline/stored_notes.hpp"

#include "repo/notes.hpp"
#include "repo/notes_sync.hpp"
#include "store/note_format.hpp"

namespace flopgate {
namespace {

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
