#include "flops/configs/family_table.hpp"

#include "embedded/families_text.hpp"
#include "text/toml_table.hpp"

namespace flopgate {
namespace {

const std::map<std::string, TomlTable>& rows_by_type() {
  static const auto kRows = [] {
    std::map<std::string, TomlTable> rows;
    const TomlTable top = TomlTable::parse(kFamiliesText, "families");
    for (const std::string& name : top.keys()) {
      const TomlTable row = top.required(&TomlTable::table, name);
      rows.emplace(name, row);
      for (const std::string& other : row.texts("also")) rows.emplace(other, row);
    }
    return rows;
  }();
  return kRows;
}

FamilyRule rule_in(const TomlTable& table, const std::string& key) {
  if (!table.is_flag(key))
    return parse_family_rule(table.required(&TomlTable::text_or_number, key));
  return {.text = "flag", .number = table.is_false(key) ? 0 : 1};
}

void add_rules(Family::ByName<FamilyRule>& rules, const TomlTable& table) {
  for (const std::string& key : table.keys()) rules[key] = rule_in(table, key);
}

void add_row(Family& family, const TomlTable& row) {
  for (const std::string& other : row.texts("like")) add_row(family, rows_by_type().at(other));
  append(family.suspect, row.texts("suspect"));
  append(family.harmless, row.texts("harmless"));
  for (const std::string& key : row.keys()) {
    if (key == "like" || key == "also" || key == "suspect" || key == "harmless") continue;
    const auto inner = [&] { return row.required(&TomlTable::table, key); };
    if (key == "default") {
      add_rules(family.defaults, inner());
    } else if (key == "omitted") {
      add_rules(family.omitted, inner());
    } else if (key == "export") {
      add_rules(family.exports, inner());
    } else if (key == "alias") {
      for (const std::string& name : inner().keys()) family.aliases[name] = inner().texts(name);
    } else {
      family.rules[key] = rule_in(row, key);
    }
  }
}

struct KeyCollector {
  const Family& family;
  std::set<std::string> keys;
  std::set<std::string> names;

  void follow(const Family::ByName<FamilyRule>& rules, const std::string& name) {
    if (const auto rule = rules.find(name); rule != rules.end()) visit(rule->second);
  }

  void visit(const FamilyRule& rule) {
    for (const FamilyRule& operand : rule.operands) visit(operand);
    if (rule.kind == FamilyRule::kName && names.insert(rule.text).second) {
      follow(family.rules, rule.text);
    }
    if (rule.kind != FamilyRule::kKey || !keys.insert(rule.text).second) return;
    follow(family.defaults, rule.text);
    if (const auto others = family.aliases.find(rule.text); others != family.aliases.end()) {
      keys.insert(others->second.begin(), others->second.end());
    }
  }
};

}  // namespace

std::set<std::string> Family::keys_read_by(const Strings& names) const {
  KeyCollector collector{*this};
  for (const std::string& name : names) collector.follow(rules, name);
  return collector.keys;
}

Strings family_types() {
  Strings types;
  for (const auto& [type, row] : rows_by_type()) {
    if (!type.starts_with('_')) types.push_back(type);
  }
  return types;
}

std::optional<Family> find_family(const std::string& type) {
  const auto row = rows_by_type().find(type);
  if (row == rows_by_type().end()) return std::nullopt;
  Family family;
  add_row(family, row->second);
  return family;
}

}  // namespace flopgate
