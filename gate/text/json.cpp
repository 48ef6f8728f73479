#include "text/json.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>

#include <charconv>
#include <cmath>

#include "text/error.hpp"

namespace flopgate {
namespace {

// Builds a document within limits. It converts numbers itself, as RapidJSON loses digits.
struct LimitedBuilder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, LimitedBuilder> {
  rapidjson::Document& document;
  int most_levels;
  std::size_t most_values;
  int levels = 0;
  std::size_t values = 0;

  bool Null() { return count() && document.Null(); }
  bool Bool(bool flag) { return count() && document.Bool(flag); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return count() && document.String(text, size, true);
  }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(text, text + size, whole);
    if (error == std::errc() && end == text + size) return count() && document.Int64(whole);
    double figure = 0;
    return std::from_chars(text, text + size, figure).ec == std::errc() && count() &&
           document.Double(figure);
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    return document.Key(text, size, true);
  }
  bool StartObject() { return enter() && document.StartObject(); }
  bool StartArray() { return enter() && document.StartArray(); }
  bool EndObject(unsigned size) { return levels-- > 0 && document.EndObject(size); }
  bool EndArray(unsigned size) { return levels-- > 0 && document.EndArray(size); }

  bool count() {
    if (++values > most_values)
      throw Error("it holds more than the limit of {} values", most_values);
    return true;
  }

  bool enter() {
    if (++levels > most_levels) {
      throw Error("it is nested deeper than the limit of {} levels", most_levels);
    }
    return count();
  }
};

// Only a message needs a path, so it is searched for then.
std::optional<std::string> path_to(const rapidjson::Value* wanted, const rapidjson::Value& from) {
  if (&from == wanted) return "";
  for (unsigned i = 0; from.IsArray() && i < from.Size(); ++i) {
    if (const auto rest = path_to(wanted, from[i])) return fmt::format("[{}]{}", i, *rest);
  }
  if (!from.IsObject()) return std::nullopt;
  for (const auto& member : from.GetObject()) {
    if (const auto rest = path_to(wanted, member.value)) {
      return fmt::format(".{}{}", member.name.GetString(), *rest);
    }
  }
  return std::nullopt;
}

}  // namespace

JsonDocument::JsonDocument(std::string_view text, int most_levels, std::size_t most_values)
    : document_(std::make_shared<rapidjson::Document>()) {
  text = without_byte_order_mark(text);
  if (trim(text).empty())
    throw Error("it is empty: the command that was to write it did not finish");
  if (text.find('\0') != std::string_view::npos) {
    throw Error("it holds zero bytes, as UTF-16 and archives do; it must be JSON in UTF-8");
  }
  const auto parse = [&](rapidjson::Document& document) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    LimitedBuilder builder{{}, document, most_levels, most_values};
    const rapidjson::ParseResult parsed =
        rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, builder);
    if (parsed.IsError()) {
      throw Error("it is not JSON, or is cut off: at byte {} of {}: {}", parsed.Offset(),
                  text.size(), rapidjson::GetParseError_En(parsed.Code()));
    }
    return true;
  };
  document_->Populate(parse);
}

JsonField JsonDocument::top() const {
  JsonField json;
  json.top_ = json.value_ = document_.get();
  return json;
}

JsonField JsonField::operator[](const char* key) const {
  JsonField member = *this;
  member.value_ = nullptr;
  if (!is_present()) return member;
  if (!value_->IsObject()) refuse("an object");
  member.parent_ = value_;
  member.key_ = key;
  for (const auto& candidate : value_->GetObject()) {
    if (candidate.name != key) continue;
    if (member.value_ != nullptr) member.refuse("there only once");
    member.value_ = &candidate.value;
  }
  return member;
}

bool JsonField::is_present() const {
  return value_ != nullptr && !value_->IsNull();
}

bool JsonField::is_text() const {
  return value_ != nullptr && value_->IsString();
}

bool JsonField::is_list() const {
  return value_ != nullptr && value_->IsArray();
}

std::string JsonField::text() const {
  if (!is_present()) return "";
  if (!is_text()) refuse("a string");
  return {value_->GetString(), value_->GetStringLength()};
}

std::string JsonField::line() const {
  return printable(text());
}

std::string JsonField::lines() const {
  return printable_lines(text());
}

bool JsonField::flag() const {
  if (is_present() && !value_->IsBool()) refuse("true or false");
  return is_present() && value_->GetBool();
}

double JsonField::number() const {
  if (!is_present() || !value_->IsNumber()) refuse("a number");
  return value_->GetDouble();
}

std::int64_t JsonField::integer(std::int64_t least, std::int64_t most) const {
  if (!is_present() || !value_->IsInt64() || value_->GetInt64() < least ||
      value_->GetInt64() > most) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return value_->GetInt64();
}

std::vector<JsonField> JsonField::items() const {
  if (!is_present()) return {};
  if (!is_list()) refuse("a list");
  std::vector<JsonField> all(value_->Size(), *this);
  for (unsigned i = 0; i < all.size(); ++i) all[i].value_ = &(*value_)[i];
  return all;
}

JsonField JsonField::at(std::string_view path) const {
  JsonField found = *this;
  for (const std::string& key : split(path, '.')) {
    const rapidjson::Value* from = found.value_;
    if (found.is_list() && !from->Empty()) from = from->Begin();
    const bool has = from != nullptr && from->IsObject() && from->HasMember(key.c_str());
    found.value_ = has ? &(*from)[key.c_str()] : nullptr;
  }
  return found;
}

std::string JsonField::text_at(std::string_view path) const {
  return at(path).is_text() ? at(path).text() : "";
}

std::int64_t JsonField::number_at(std::string_view path) const {
  const rapidjson::Value* found = at(path).value_;
  return found != nullptr && found->IsInt64() ? found->GetInt64() : 0;
}

void JsonField::refuse(std::string_view expected) const {
  std::string path =
      top_ == nullptr ? "" : path_to(value_ != nullptr ? value_ : parent_, *top_).value_or("");
  if (value_ == nullptr && key_ != nullptr) path += fmt::format(".{}", key_);
  throw Error("{} must be {}", path.empty() ? "it" : printable(path.substr(path[0] == '.' ? 1 : 0)),
              expected);
}

void require_schema(const JsonField& top, int latest) {
  const std::int64_t schema = top["schema"].integer(1, INT32_MAX);
  if (schema > latest)
    throw Error("it has schema {}, and this flopgate reads {}; upgrade flopgate", schema, latest);
}

struct JsonWriter::Output {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{buffer};

  template <typename Write>
  void write(const Style& style, Write with) {
    style.indents ? with(indented) : with(compact);
  }
};

JsonWriter::JsonWriter(Style style) : style_(style), output_(std::make_unique<Output>()) {
  output_->indented.SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::key(const char* name) {
  put_text(name);
}

void JsonWriter::put_object(const std::function<void()>& add_fields) {
  output_->write(style_, [](auto& writer) { writer.StartObject(); });
  add_fields();
  output_->write(style_, [](auto& writer) { writer.EndObject(); });
}

void JsonWriter::put_list(const std::function<void()>& add_items) {
  output_->write(style_, [](auto& writer) { writer.StartArray(); });
  add_items();
  output_->write(style_, [](auto& writer) { writer.EndArray(); });
}

void JsonWriter::put_literal(std::string_view literal) {
  output_->write(style_, [&](auto& writer) {
    writer.RawValue(literal.data(), literal.size(), rapidjson::kNumberType);
  });
}

void JsonWriter::put_text(std::string_view text) {
  output_->write(style_, [&](auto& writer) {
    writer.String(text.empty() ? "" : text.data(), static_cast<unsigned>(text.size()));
  });
}

void JsonWriter::put_figure(double figure) {
  if (!std::isfinite(figure)) return put_literal("null");
  put_literal(style_.digits > 0 ? fmt::format("{:.{}g}", figure, style_.digits)
                                : fmt::format("{}", figure));
}

std::string JsonWriter::finish() {
  output_->buffer.Put('\n');
  return {output_->buffer.GetString(), output_->buffer.GetSize()};
}

}  // namespace flopgate
