// Finds JSON documents among the lines of a log, and the rows in them.
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <span>

#include "harness/command/rows.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

constexpr int kDeepestRow = 100;

// Unlike "[INFO] ready" or Python's {'a': 1}.
bool starts_a_document(std::string_view text) {
  const std::size_t inside = text.find_first_not_of(" \t\n[");
  if (inside == std::string_view::npos || text[inside] != '{') return false;
  const std::string_view rest =
      text.substr(std::min(text.find_first_not_of(" \t\n", inside + 1), text.size()));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

template <typename Visit>
void each_document(const std::string& text, Visit visit) {
  constexpr unsigned kFlags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseIterativeFlag |
                              rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseTrailingCommasFlag;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != std::string::npos;) {
    // A line may begin with the dots of a progress report.
    at = std::min(text.find_first_not_of(".#*+-=> \t", at), text.size());
    if (!starts_a_document(std::string_view(text).substr(at))) {
      at = text.find('\n', at);
      continue;
    }
    rapidjson::StringStream stream(text.c_str() + at);
    rapidjson::Document document;
    if (document.ParseStream<kFlags>(stream).HasParseError()) {
      at += document.GetErrorOffset();
      throw Error("its JSON is cut off or damaged, at line {}: {}",
                  1 + std::count(text.data(), text.data() + at, '\n'),
                  rapidjson::GetParseError_En(document.GetParseError()));
    }
    at += stream.Tell();
    if (!visit(document)) return;
  }
}

std::string string_of(const rapidjson::Value& value) {
  return {value.GetString(), value.GetStringLength()};
}

void require_depth(int depth) {
  if (depth > kDeepestRow)
    throw Error("its JSON is nested deeper than the limit of {}", kDeepestRow);
}

void flatten(const rapidjson::Value& value, const std::string& name, int depth, OutputRow& row) {
  require_depth(depth);
  if (value.IsObject()) {
    for (const auto& member : value.GetObject())
      flatten(member.value, (name.empty() ? "" : name + ".") + string_of(member.name), depth + 1,
              row);
  } else if (value.IsString()) {
    row.fields.emplace_back(name, string_of(value));
  } else if (!value.IsArray()) {
    row.fields.emplace_back(name, value.IsNull() ? "" : value.IsTrue() ? "true" : "false");
  }
}

// `name` is that of the member which `value` is, or is in.
void collect(const rapidjson::Value& value, std::span<const std::string> path,
             const std::string& name, OutputRow around, int depth, OutputRows& rows) {
  require_depth(depth);
  if (value.IsArray()) {
    for (const auto& item : value.GetArray()) collect(item, path, name, around, depth + 1, rows);
  } else if (path.empty()) {
    flatten(value, value.IsObject() ? "" : name, depth, around);
    add_row(rows, std::move(around));
  } else if (value.IsObject()) {
    const bool is_any = path[0] == "*";
    for (const auto& member : value.GetObject()) {
      if (!is_any && string_of(member.name) != path[0])
        flatten(member.value, string_of(member.name), depth, around);
    }
    for (const auto& member : value.GetObject()) {
      if (!is_any && string_of(member.name) != path[0]) continue;
      OutputRow inner = around;
      if (is_any) inner.fields.emplace_back("key", string_of(member.name));
      collect(member.value, path.subspan(1), is_any ? "value" : path[0], std::move(inner),
              depth + 1, rows);
    }
  }
}

std::optional<std::string> first_list(const rapidjson::Value& value, int depth) {
  if (value.IsArray() && !value.Empty() && value[0].IsObject()) return "";
  if (!value.IsObject() || depth > kDeepestRow) return std::nullopt;
  for (const auto& member : value.GetObject()) {
    if (const auto rest = first_list(member.value, depth + 1))
      return string_of(member.name) + (rest->empty() ? "" : "." + *rest);
  }
  return std::nullopt;
}

}  // namespace

OutputRows json_rows(const std::string& text, const std::string& path) {
  OutputRows rows;
  each_document(text, [&](const rapidjson::Value& document) {
    collect(document, split(path, '.'), "value", {}, 0, rows);
    return true;
  });
  return rows;
}

std::string path_to_rows(const std::string& text) {
  std::string path;
  each_document(text, [&](const rapidjson::Value& document) {
    path = first_list(document, 0).value_or("");
    return false;
  });
  return path;
}

}  // namespace flopgate
