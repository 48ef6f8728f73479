// Where flopgate is published nowhere, a pipeline runs a copy of this very program.
#include <link.h>

#include "setup/init.hpp"

namespace flopgate {
namespace {

// Their paths. A self-contained flopgate has none.
std::set<std::string> loaded_libraries() {
  std::set<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        if (*library->dlpi_name == '/')
          static_cast<std::set<std::string>*>(found)->insert(library->dlpi_name);
        return 0;
      },
      &names);
  return names;
}

// Such as "debian:12"; empty for a system without apt.
std::string image_of_this_system() {
  std::map<std::string, std::string> fields;
  for (const std::string& line : split(try_read_file("/etc/os-release").value_or(""), '\n')) {
    const std::size_t equals = line.find('=');
    fields[line.substr(0, equals)] = replace_all(line.substr(equals + 1), "\"", "");
  }
  // Derived distributions name the release that they come from.
  if (!fields["UBUNTU_CODENAME"].empty() && fields["ID"] != "ubuntu")
    return "ubuntu:" + fields["UBUNTU_CODENAME"];
  if (fields["ID"] != "debian" && fields["ID"] != "ubuntu") return "";
  return fields["ID"] + ":" +
         fields[fields["VERSION_ID"].empty() ? "VERSION_CODENAME" : "VERSION_ID"];
}

}  // namespace

RunnerPackages needs_of_own_copy(std::string& image) {
  const std::set<std::string> libraries = loaded_libraries();
  if (libraries.empty()) return {};
  image = image_of_this_system();
  // dpkg knows each under /lib or under /usr/lib, which are one folder.
  const auto short_path = [](const std::string& path) {
    return path.substr(path.starts_with("/usr/") ? 4 : 0);
  };
  std::set<std::string> paths;
  for (const std::string& path : libraries)
    paths.insert({short_path(path), "/usr" + short_path(path)});
  std::map<std::string, std::string> owners;
  for (const auto& [path, owner] : owners_of(paths)) owners[short_path(path)] = owner;
  RunnerPackages packages;
  for (const std::string& path : libraries) {
    const auto owner = owners.find(short_path(path));
    if (image.empty() || owner == owners.end()) {
      packages.unknown.push_back(path);
    } else {
      packages.names.push_back(owner->second);
    }
  }
  return packages;
}

void copy_own_program(const fs::path& to) {
  replace_file(to, read_file("/proc/self/exe"));
  fs::permissions(to, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

}  // namespace flopgate
