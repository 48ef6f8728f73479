#include "scenarios/support/hosted.hpp"

#include <fmt/format.h>

Hosted::Hosted() : server(author.outside("server"), author.environment) {}

std::string Hosted::id(const std::string& revision) const {
  return author.id(revision);
}

std::string Hosted::commit(const std::string& path, const std::string& text) const {
  author.write(path, text + "\n");
  author.commit();
  return id("HEAD");
}

void Hosted::publish(const Strings& names) const {
  author.shell(fmt::format(R"(for name in project {}; do
    to="$PWD/../server/acme/$name"
    git init -q --bare "$to"
    git -C "$to" config uploadpack.allowFilter true
    git -C "../$name" push -q --mirror "$to"
  done)",
                           flopgate::join(names, " ")));
}

void Hosted::pull_request(const std::string& branch, const std::string& base,
                          const std::string& stale_base) {
  author.shell(
      fmt::format("git checkout -q --detach {1}; git merge -q --no-ff -m merge {0};"
                  "git update-ref refs/pull/7/merge HEAD; git checkout -q {0}",
                  branch, base));
  start("pull_request", "refs/pull/7/merge", id("refs/pull/7/merge"),
        fmt::format(R"("number": 7, "pull_request": {{"head": {{"sha": "{}"}},
                       "base": {{"sha": "{}", "ref": "{}"}}}})",
                    id(branch), stale_base.empty() ? id(base) : stale_base, base));
}

void Hosted::start(const std::string& event, const std::string& ref, const std::string& commit,
                   const std::string& fields) {
  publish();
  flopgate::write_file(job.outside("event.json"),
                       R"({"repository": {"default_branch": "main"}, )" + fields + "}");
  for (const auto& [name, value] : flopgate::Environment{{"ACTIONS", "true"},
                                                         {"EVENT_NAME", event},
                                                         {"EVENT_PATH", job.outside("event.json")},
                                                         {"REPOSITORY", "acme/project"},
                                                         {"SERVER_URL", server.url()},
                                                         {"REF", ref},
                                                         {"SHA", commit}}) {
    job.environment["GITHUB_" + name] = value;
  }
  check_out(commit);
}

void Hosted::check_out(const std::string& commit) const {
  flopgate::remove_tree(job.root);
  fs::create_directory(job.root);
  job.shell(fmt::format(R"(git init -q; git remote add origin {0}/acme/project
    export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.{0}/.extraheader
    export GIT_CONFIG_VALUE_0='AUTHORIZATION: basic {1}'
    git fetch -q --no-tags --depth=1 {3} origin +{2}:refs/remotes/checkout
    git checkout -q --detach {2}
    if [ -f .gitmodules ]; then git submodule -q update --init --recursive --depth=1; fi)",
                        server.url(), GitServer::kEncodedToken, commit, fetch_options));
}

Answer Hosted::fetch(const Strings& arguments) const {
  flopgate::Command command = job.command(arguments);
  command.arguments.insert(command.arguments.begin() + 1, "fetch");
  command.environment["GITHUB_TOKEN"] = GitServer::kToken;
  const flopgate::Finished finished = flopgate::run(command);
  return {finished.exit_status, finished.out, finished.err};
}
