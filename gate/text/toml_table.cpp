#include "text/toml_table.hpp"

#include <toml++/toml.h>

#include <sstream>

namespace flopgate {

struct TomlTable::Node {
  std::shared_ptr<const toml::table> document;
  const toml::table* table;
};

namespace {

// toml++ limits nested values, but recurses without limit on the parts of a dotted key.
void refuse_deep_keys(std::string_view text, const std::string& file) {
  constexpr int kMostDots = 1000;
  std::size_t line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') {
      ++line;
      dots = 0;
    } else if (c == '.' && ++dots > kMostDots) {
      throw Error("{}:{}: more than the limit of {} dots on one line", file, line, kMostDots);
    }
  }
}

template <typename Value>
std::optional<Value> typed_value(const TomlTable& table, const toml::node* node,
                                 std::string_view key, std::string_view expected) {
  if (node == nullptr) return std::nullopt;
  if (!node->is<Value>()) table.fail(key, fmt::format("expected {}", expected));
  return node->value<Value>();
}

std::string spelt(const TomlTable& table, const toml::node& node, std::string_view key) {
  if (node.is_integer()) return std::to_string(*node.value<std::int64_t>());
  if (node.is_floating_point()) return fmt::format("{}", *node.value<double>());
  return *typed_value<std::string>(table, &node, key, "a string in quotes");
}

}  // namespace

TomlTable::TomlTable(Node node) : node_(std::make_shared<Node>(std::move(node))) {}

TomlTable TomlTable::parse(std::string_view text, const std::string& file) {
  if (contains(text, std::string_view("\0", 1))) {
    throw Error("{} holds zero bytes, as UTF-16 does; save it as UTF-8", file);
  }
  refuse_deep_keys(text, file);
  try {
    const auto document = std::make_shared<toml::table>(toml::parse(text, std::string_view(file)));
    return TomlTable({document, document.get()});
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    const Strings lines = split(text, '\n');
    if (line - 1 < lines.size() && lines[line - 1].starts_with("<<<<<<<")) {
      throw Error(
          "{}:{}: this is a merge conflict; keep what belongs of each side, and delete the lines "
          "that start with <<<<<<<, ======= and >>>>>>>",
          file, line);
    }
    throw Error("{}:{}: {}\n{}", file, line, error.description(),
                line - 1 < lines.size() ? last_lines(lines[line - 1], 1) : "");
  }
}

void TomlTable::allow_only(const Strings& allowed) const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(allowed, key) != allowed.end()) continue;
    throw Error("{}: unknown key '{}'; the nearest valid one is '{}'", where(key), key,
                nearest(key, allowed));
  }
}

Strings TomlTable::keys() const {
  Strings names;
  for (const auto& entry : *node_->table) names.emplace_back(entry.first.str());
  return names;
}

bool TomlTable::has(std::string_view key) const {
  return node_->table->contains(key);
}

bool TomlTable::is_flag(std::string_view key) const {
  return (*node_->table)[key].is_boolean();
}

bool TomlTable::is_table(std::string_view key) const {
  return (*node_->table)[key].is_table();
}

bool TomlTable::is_false(std::string_view key) const {
  return (*node_->table)[key].value_exact<bool>() == false;
}

std::string TomlTable::json(std::string_view key) const {
  if (!has(key)) return "null";
  std::ostringstream text;
  text << toml::json_formatter(
      *node_->table->get(key),
      toml::format_flags::allow_unicode_strings | toml::format_flags::quote_dates_and_times);
  return replace_all(text.str(), "\n", "");
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
  return typed_value<std::string>(*this, node_->table->get(key), key, "a string in quotes");
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
  return typed_value<bool>(*this, node_->table->get(key), key, "true or false, without quotes");
}

std::optional<std::int64_t> TomlTable::integer(std::string_view key) const {
  return typed_value<std::int64_t>(*this, node_->table->get(key), key, "a whole number");
}

std::optional<double> TomlTable::number(std::string_view key) const {
  if ((*node_->table)[key].is_integer()) return static_cast<double>(*integer(key));
  return typed_value<double>(*this, node_->table->get(key), key, "a number, without quotes");
}

std::optional<std::string> TomlTable::text_or_number(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return spelt(*this, *node_->table->get(key), key);
}

Strings TomlTable::texts_or_numbers(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* array = (*node_->table)[key].as_array();
  if (array == nullptr) return {*text_or_number(key)};
  Strings values;
  for (const toml::node& item : *array) values.push_back(spelt(*this, item, key));
  return values;
}

Strings TomlTable::texts(std::string_view key) const {
  const toml::array* array = (*node_->table)[key].as_array();
  if (array == nullptr) return has(key) ? Strings{*text(key)} : Strings();
  if (!array->empty() && !array->is_homogeneous<std::string>()) {
    fail(key, "expected a list of strings in quotes");
  }
  return texts_or_numbers(key);
}

std::optional<std::vector<double>> TomlTable::numbers(std::string_view key) const {
  const toml::array* array = (*node_->table)[key].as_array();
  if (array == nullptr) return std::nullopt;
  std::vector<double> values;
  for (const toml::node& item : *array) {
    const std::optional<double> value = item.value<double>();
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::optional<TomlTable> TomlTable::table(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const toml::table* child = (*node_->table)[key].as_table();
  if (child == nullptr) fail(key, fmt::format("expected a table, such as [{}]", key));
  return TomlTable({node_->document, child});
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* array = (*node_->table)[key].as_array();
  if (array == nullptr || (!array->empty() && !array->is_array_of_tables())) {
    fail(key, fmt::format("expected [[{}]], with double brackets", key));
  }
  std::vector<TomlTable> children;
  for (const toml::node& item : *array) {
    children.push_back(TomlTable({node_->document, item.as_table()}));
  }
  return children;
}

std::string TomlTable::where(std::string_view key) const {
  const auto found = node_->table->find(key);
  const toml::source_region& source =
      found == node_->table->end() ? node_->table->source() : found->first.source();
  const auto& path = node_->document->source().path;
  return fmt::format("{}:{}", path ? *path : "", source.begin.line);
}

std::size_t TomlTable::line() const {
  return node_->table->source().begin.line;
}

void TomlTable::fail(std::string_view key, std::string_view message) const {
  throw Error("{}: {}: {}", where(key), key, message);
}

std::string toml_string(std::string_view text) {
  const toml::value<std::string> value{std::string(text)};
  std::ostringstream literal;
  literal << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return literal.str();
}

}  // namespace flopgate
