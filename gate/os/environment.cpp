#include "os/environment.hpp"

#include <cstdlib>

#include "text/strings.hpp"

namespace flopgate {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

bool is_program(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program(const std::string& name, const Environment& environment) {
  if (contains(name, "/")) return is_program(name) ? std::optional<fs::path>(name) : std::nullopt;
  const auto path = environment.find("PATH");
  for (const fs::path folder :
       split(path == environment.end() ? "/usr/bin:/bin" : path->second, ':')) {
    if (is_program(folder / name)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

}  // namespace flopgate
