#include "forge/pipeline.hpp"

#include <fmt/format.h>

#include <set>

namespace flopgate {

std::string container_image(const PipelineSettings& settings) {
  return settings.image.empty() ? "ubuntu:24.04" : settings.image;
}

std::string install_in_container(const PipelineSettings& settings, const Strings& more) {
  std::set<std::string> packages = {
      "build-essential", "ca-certificates", "ccache", "cmake", "curl", "git", "pkgconf", "python3"};
  packages.insert(settings.packages.begin(), settings.packages.end());
  packages.insert(more.begin(), more.end());
  return "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "
         "--no-install-recommends " +
         join({packages.begin(), packages.end()}, " ");
}

ProgramSource program_source(const PipelineSettings& settings, const ForgeWords& words) {
  const std::string& action = settings.action;
  if (action.empty()) return {.folder = "$PWD/" + words.copy_folder};
  ProgramSource source{.commands = {"tools=$(mktemp -d)"}, .folder = "$tools/bin"};
  if (action.starts_with("./")) {
    source.commands.push_back(fmt::format("bash {}{}action/standalone.sh \"$tools\"", action,
                                          action.ends_with('/') ? "" : "/"));
    return source;
  }
  const std::size_t at = action.find('@');
  const std::size_t end = std::min(action.find('/', action.find('/') + 1), at);
  const std::string repository = action.substr(0, end);
  append(source.commands,
         {"git init -q \"$tools/source\"",
          fmt::format("git -C \"$tools/source\" fetch -q --depth=1 https://github.com/{} {}",
                      repository, action.substr(at + 1)),
          "git -C \"$tools/source\" checkout -q FETCH_HEAD",
          fmt::format("bash \"$tools/source{}/action/standalone.sh\" \"$tools\" {}",
                      action.substr(end, at - end), repository)});
  return source;
}

}  // namespace flopgate
