#include "harness/gbench/result_rows.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr int kDeepestJson = 100;

class RowCollector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, RowCollector> {
 public:
  ResultRows rows;
  bool has_benchmarks = false;

  bool Key(const char* text, unsigned length, bool /*copy*/) {
    (depth_ == 1 ? section_ : key_) = {text, length};
    return true;
  }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    return add(std::string_view(text, length));
  }
  bool RawNumber(const char* text, unsigned length, bool /*copy*/) {
    double value = std::numeric_limits<double>::quiet_NaN();
    std::from_chars(text, text + length, value);
    return add(value);
  }
  bool StartObject() { return enter(); }
  bool StartArray() {
    if (depth_ == 1 && section_ == "benchmarks") has_benchmarks = true;
    return enter();
  }
  bool EndObject(unsigned /*size*/) { return leave(); }
  bool EndArray(unsigned /*size*/) { return leave(); }

 private:
  bool in_benchmarks(int depth) const {
    return depth_ == depth && has_benchmarks && section_ == "benchmarks";
  }

  bool enter() {
    if (++depth_ > kDeepestJson)
      throw Error("it is nested deeper than the limit of {}", kDeepestJson);
    if (in_benchmarks(3)) rows.benchmarks.emplace_back();
    return true;
  }

  bool leave() {
    if (in_benchmarks(3) && rows.benchmarks.back().text("name").empty())
      throw Error("a row has no name");
    --depth_;
    return true;
  }

  bool add(ResultRow::Field field) {
    if (in_benchmarks(2)) throw Error("a row is no object");
    if (in_benchmarks(3)) rows.benchmarks.back().fields.emplace_back(key_, field);
    if (depth_ == 2 && section_ == "context") rows.context.fields.emplace_back(key_, field);
    return true;
  }

  int depth_ = 0;
  std::string_view section_;
  std::string_view key_;
};

// Google Benchmark writes control bytes into names as they are, which JSON forbids.
void escape_control_bytes(std::string& json) {
  const auto is_control = [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\r' && c != '\t';
  };
  if (std::ranges::none_of(json, is_control)) return;
  std::string escaped;
  for (const char c : json) {
    escaped += is_control(c) ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  json = std::move(escaped);
}

// Whether the parser stopped at a mark between two digits, or just behind it.
bool is_within_a_number(std::string_view json, std::size_t stop) {
  const std::size_t line = json.rfind('\n', stop) + 1;
  const std::string_view text = json.substr(line, json.find('\n', stop) - line);
  const std::string_view value = trim(text.substr(text.rfind(':') + 1));
  const std::size_t mark = value.find_first_not_of("-0123456789.");
  return mark > 0 && mark != std::string_view::npos && !contains(text, "{") &&
         !contains("eE\"]}", value.substr(mark, 1)) &&
         value.find_first_of("0123456789", mark) != std::string_view::npos;
}

}  // namespace

ResultRows parse_rows(std::string& json) {
  if (trim(json).empty()) throw Error("it is empty");
  if (json.find('\0') < 4) throw Error("it holds zero bytes, as UTF-16 does; save it as UTF-8");
  escape_control_bytes(json);
  rapidjson::InsituStringStream stream(&json[json.size() - without_byte_order_mark(json).size()]);
  RowCollector collector;
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<kFlags>(stream, collector);
  if (parsed.IsError() && is_within_a_number(json, parsed.Offset())) {
    throw Error(
        "its numbers have thousands separators or decimal commas, as the program sets a global "
        "locale; set that inside the benchmarks that need it, or use Google Benchmark 1.9.5");
  }
  if (parsed.IsError()) {
    throw Error("it is cut off or is no JSON; at byte {} of {}: {}", parsed.Offset(), json.size(),
                rapidjson::GetParseError_En(parsed.Code()));
  }
  if (!collector.has_benchmarks) {
    throw Error("it has no list of \"benchmarks\"; write it with --benchmark_out=FILE");
  }
  return std::move(collector.rows);
}

}  // namespace flopgate
