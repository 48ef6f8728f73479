// A line of cases.txt: a name, then `;key=value` settings.
#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>

struct Case {
  std::string name;
  std::map<std::string, std::string> settings;

  bool has(const std::string& key) const { return settings.contains(key); }
  const char* text(const std::string& key) const { return settings.at(key).c_str(); }
  double number(const std::string& key) const { return has(key) ? std::stod(text(key)) : 0; }
  std::int64_t whole(const std::string& key) const {
    return static_cast<std::int64_t>(number(key));
  }
};

inline Case parse(const std::string& line) {
  std::istringstream fields(line);
  Case parsed;
  std::getline(fields, parsed.name, ';');
  for (std::string field; std::getline(fields, field, ';');) {
    const std::size_t equals = field.find('=');
    parsed.settings[field.substr(0, equals)] = field.substr(equals + 1);
  }
  return parsed;
}
