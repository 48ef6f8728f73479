// Which file an entry stands in. Git merges two changes unless they touch neighbouring lines, so an
// entry is changed or deleted where it stands, the empty lines around it stay, and new entries go
// to a new file.
#include "config/baseline_entries.hpp"

namespace flopgate {
namespace {

constexpr std::int64_t kFormat = 1;

using Entries = std::vector<BaselineEntry>;
using EntriesByKey = std::map<std::string, BaselineEntry>;

std::string key_of(const BaselineEntry& entry) {
  return entry.heading + entry.key;
}

std::string main_file_of(const BaselineKind& kind) {
  return fmt::format("baselines/{}.toml", kind.name);
}

// The main file comes first.
Strings files_of(const BaselineKind& kind, const BaselineTexts& texts) {
  Strings files;
  for (const auto& [file, text] : texts) {
    if (is_baseline_of_kind(file, kind.name)) files.push_back(file);
  }
  return files;
}

// The text as each side of a merge has it; nothing unless it holds whole conflicts.
std::optional<std::array<std::string, 2>> sides_of_conflict(const std::string& text) {
  if (!contains(text, "<<<<<<< ")) return std::nullopt;
  std::array<std::string, 2> sides;
  char last_marker = 0;
  for (const std::string& line : split(text, '\n')) {
    if (line.find_first_of("<|=>") == 0 && line.starts_with(std::string(7, line[0]))) {
      last_marker = line[0];
      continue;
    }
    if (last_marker != '|' && last_marker != '=') sides[0] += line + "\n";
    if (last_marker != '|' && last_marker != '<') sides[1] += line + "\n";
  }
  return last_marker == '>' ? std::optional(sides) : std::nullopt;
}

TomlTable open_versioned(const std::string& text, const std::string& file, Strings keys) {
  TomlTable top = TomlTable::parse(text, file);
  const std::int64_t format = top.required(&TomlTable::integer, "format");
  if (format != kFormat) {
    top.fail("format", fmt::format("this flopgate reads format {}, not {}{}", kFormat, format,
                                   format > kFormat ? "; upgrade it" : ""));
  }
  keys.emplace_back("format");
  top.allow_only(keys);
  return top;
}

Baselines read_kind(const BaselineKind& kind, const std::string& text, const std::string& file) {
  if (sides_of_conflict(text)) {
    throw Error(
        "{} holds a merge conflict; run flopgate accept, which keeps the entries of both sides, "
        "and then git add baselines",
        file);
  }
  Baselines all;
  kind.read(open_versioned(text, file, kind.tables),
            [&](const TomlTable*, Baselines one) { add_baselines(all, std::move(one)); });
  return all;
}

Entries entries_in(const BaselineKind& kind, const std::string& text, const std::string& file) {
  return kind.entries(read_kind(kind, text, file)).value_or(Entries());
}

std::string file_text(const Entries& entries) {
  std::string text = fmt::format("# Written by `flopgate accept`.\nformat = {}\n", kFormat);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const BaselineEntry& entry = entries[i];
    if (!entry.heading.empty() && (i == 0 || entry.heading != entries[i - 1].heading)) {
      text += "\n" + entry.heading;
    }
    text += "\n" + entry.key + entry.values;
  }
  return text;
}

// By the number of its first line, from zero, what each entry that differs should be.
std::map<std::size_t, std::string> edits_to(const BaselineKind& kind, const std::string& text,
                                            const std::string& file, const EntriesByKey& wanted) {
  std::map<std::size_t, std::string> edits;
  kind.read(
      open_versioned(text, file, kind.tables), [&](const TomlTable* table, const Baselines& one) {
        if (table == nullptr) return;
        const BaselineEntry old = kind.entries(one)->front();
        const auto now = wanted.find(key_of(old));
        if (now != wanted.end() && now->second == old) return;
        edits[table->line() - 1] = now == wanted.end() ? "" : now->second.key + now->second.values;
      });
  return edits;
}

std::string with_edits(const std::string& text, const std::map<std::size_t, std::string>& edits) {
  const Strings lines = split(text, '\n');
  const auto is_filler = [&](std::size_t line) {
    return trim(lines[line]).empty() || trim(lines[line]).starts_with('#');
  };
  const auto is_deleted = [&](std::size_t line) {
    return edits.contains(line) && edits.at(line).empty();
  };
  std::string edited;
  for (std::size_t line = 0; line < lines.size();) {
    if (!edits.contains(line)) {
      edited += lines[line++] + "\n";
      continue;
    }
    edited += replace_all(edits.at(line), "\n", lines[line].ends_with('\r') ? "\r\n" : "\n");
    std::size_t end = line + 1;
    while (end < lines.size() && !trim(lines[end]).starts_with("[[")) ++end;
    // Entries that go together leave one gap.
    if (!is_deleted(line) || !is_deleted(end)) {
      while (is_filler(end - 1)) --end;
    }
    line = end;
  }
  return edited;
}

// A file that was written by hand in another style is written anew.
std::string with_entries(const BaselineKind& kind, const std::string& text, const std::string& file,
                         const Entries& kept, const EntriesByKey& wanted) {
  const std::string edited = with_edits(text, edits_to(kind, text, file, wanted));
  try {
    return entries_in(kind, edited, file) == kept ? edited : file_text(kept);
  } catch (const Error&) {
    return file_text(kept);
  }
}

// The same entries get the same name, so two changes that add just those merge too.
std::string new_file_for(const BaselineKind& kind, const Entries& entries,
                         const BaselineTexts& texts) {
  constexpr std::size_t kLongestTitle = 40;
  std::string title;
  for (const char c : lower_case(entries.front().title.substr(0, kLongestTitle))) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      title += c;
    } else if (!title.empty() && !title.ends_with('-')) {
      title += '-';
    }
  }
  if (!title.empty() && !title.ends_with('-')) title += '-';
  for (std::uint32_t hash = stable_hash(file_text(entries));; ++hash) {
    std::string file = fmt::format("baselines/{}/{}{:08x}.toml", kind.name, title, hash);
    if (!texts.contains(file)) return file;
  }
}

void add_changes(const BaselineKind& kind, const Baselines& baselines, const BaselineTexts& texts,
                 BaselineChanges& changes) {
  const std::optional<Entries> all = kind.entries(baselines);
  if (!all) return;
  EntriesByKey wanted;
  for (const BaselineEntry& entry : *all) wanted[key_of(entry)] = entry;
  std::set<std::string> placed;
  BaselineChanges edited;
  for (const std::string& file : files_of(kind, texts)) {
    const Entries old = entries_in(kind, texts.at(file), file);
    Entries kept;
    for (const BaselineEntry& entry : old) {
      if (!wanted.contains(key_of(entry))) continue;
      kept.push_back(wanted.at(key_of(entry)));
      placed.insert(key_of(entry));
    }
    if (kept == old) continue;
    const bool stays = !kept.empty() || file == main_file_of(kind);
    edited.emplace_back(file, stays ? with_entries(kind, texts.at(file), file, kept, wanted) : "");
  }
  Entries added = *all;
  std::erase_if(added, [&](const BaselineEntry& entry) { return placed.contains(key_of(entry)); });
  if (kind.has_main_file && files_of(kind, texts).empty()) {
    changes.emplace_back(main_file_of(kind), file_text(added));
  } else if (!added.empty()) {
    changes.emplace_back(new_file_for(kind, added, texts), file_text(added));
  }
  append(changes, std::move(edited));
}

}  // namespace

bool is_baseline_of_kind(std::string_view file, std::string_view kind) {
  const std::string stem = fmt::format("baselines/{}", kind);
  return file == stem + ".toml" || (file.starts_with(stem + "/") && file.ends_with(".toml"));
}

bool is_baseline_file(std::string_view file) {
  return file == kReferenceFile || std::ranges::any_of(baseline_kinds(), [&](const auto& kind) {
           return is_baseline_of_kind(file, kind.name);
         });
}

Baselines parse_baselines(const BaselineTexts& texts, std::map<std::string, std::string>* damage) {
  Baselines baselines;
  const auto read = [&](const std::string& file, const auto& add) {
    try {
      add(texts.at(file));
    } catch (const Error& error) {
      if (damage == nullptr) throw;
      (*damage)[file] = error.what();
    }
  };
  if (texts.contains(kReferenceFile)) {
    read(kReferenceFile, [&](const std::string& text) {
      if (sides_of_conflict(text)) {
        throw Error(
            "{} holds a merge conflict; delete it, and run: flopgate accept --reference REV",
            kReferenceFile);
      }
      baselines.reference = read_reference(open_versioned(text, kReferenceFile, {"commit"}));
    });
  }
  for (const BaselineKind& kind : baseline_kinds()) {
    for (const std::string& file : files_of(kind, texts)) {
      read(file,
           [&](const std::string& text) { add_baselines(baselines, read_kind(kind, text, file)); });
    }
  }
  return baselines;
}

BaselineChanges changed_files(const Baselines& baselines, const BaselineTexts& texts) {
  BaselineChanges changes;
  for (const BaselineKind& kind : baseline_kinds()) add_changes(kind, baselines, texts, changes);
  const auto old = texts.find(kReferenceFile);
  if (baselines.reference &&
      (old == texts.end() || parse_baselines({*old}, nullptr).reference != baselines.reference)) {
    changes.emplace_back(kReferenceFile,
                         fmt::format("{}commit = \"{}\"\n", file_text({}), *baselines.reference));
  }
  return changes;
}

BaselineChanges resolved_conflicts(const BaselineTexts& texts) {
  BaselineChanges changes;
  for (const BaselineKind& kind : baseline_kinds()) {
    for (const std::string& file : files_of(kind, texts)) {
      const auto sides = sides_of_conflict(texts.at(file));
      if (!sides) continue;
      Baselines both;
      for (const std::string& side : *sides) add_baselines(both, read_kind(kind, side, file));
      changes.emplace_back(file, file_text(kind.entries(both).value_or(Entries())));
    }
  }
  return changes;
}

}  // namespace flopgate
