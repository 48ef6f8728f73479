#include "scenarios/support/git_server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>
#include <map>

#include "text/error.hpp"

namespace {

struct HttpRequest {
  flopgate::Strings first_line;
  std::multimap<std::string, std::string> headers;
  std::string body;

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

bool receive_more(int connection, std::string& bytes) {
  std::array<char, 4096> buffer{};
  const ssize_t count = recv(connection, buffer.data(), buffer.size(), 0);
  if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

HttpRequest receive_request(int connection) {
  std::string bytes;
  while (!flopgate::contains(bytes, "\r\n\r\n")) {
    if (!receive_more(connection, bytes)) return {};
  }
  const std::size_t end = bytes.find("\r\n\r\n");
  HttpRequest request{.body = bytes.substr(end + 4)};
  for (const std::string& line : flopgate::split(bytes.substr(0, end), '\n')) {
    if (request.first_line.empty()) request.first_line = flopgate::split(line, ' ');
    const std::size_t colon = line.find(':');
    request.headers.emplace(flopgate::lower_case(line.substr(0, colon)),
                            flopgate::trim(line.substr(colon + 1)));
  }
  const std::size_t length = std::stoul("0" + request.header("content-length"));
  while (request.body.size() < length && receive_more(connection, request.body)) {
  }
  return request;
}

}  // namespace

GitServer::GitServer(const flopgate::fs::path& folder, flopgate::Environment environment)
    : environment_(std::move(environment)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket") {
  environment_["GIT_PROJECT_ROOT"] = folder;
  environment_["GIT_HTTP_EXPORT_ALL"] = "1";
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw flopgate::Error("cannot listen on loopback");
  }
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int accepted = 0; (accepted = accept4(listener_.get(), {}, {}, SOCK_CLOEXEC)) >= 0;) {
      const flopgate::Descriptor connection(accepted, "a connection");
      const std::string reply = answer(accepted);
      send(accepted, reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  });
}

GitServer::~GitServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::string GitServer::answer(int connection) {
  const HttpRequest request = receive_request(connection);
  const auto start = [](const std::string& status) {
    return "HTTP/1.0 " + status + "\r\nConnection: close\r\n";
  };
  if (request.first_line.size() != 3 || request.headers.count("authorization") > 1) {
    return start("400 Bad Request") + "\r\n";
  }
  const bool is_authorised = request.header("authorization").ends_with(kEncodedToken);
  authorised_requests += is_authorised ? 1 : 0;
  if (is_private && !is_authorised) {
    return start("401 Unauthorized") + "WWW-Authenticate: Basic realm=\"git\"\r\n\r\n";
  }
  flopgate::Strings target = flopgate::split(request.first_line[1], '?');
  target.resize(2);
  flopgate::Command backend{{"git", "http-backend"}, ".", environment_};
  backend.input = request.body;
  backend.environment.insert({{"REQUEST_METHOD", request.first_line[0]},
                              {"PATH_INFO", target[0]},
                              {"QUERY_STRING", target[1]},
                              {"CONTENT_TYPE", request.header("content-type")},
                              {"CONTENT_LENGTH", std::to_string(request.body.size())},
                              {"HTTP_CONTENT_ENCODING", request.header("content-encoding")},
                              {"GIT_PROTOCOL", request.header("git-protocol")}});
  if (is_authorised) backend.environment["REMOTE_USER"] = "x-access-token";
  const std::string output = flopgate::run(backend).out;
  constexpr std::string_view kStatus = "Status: ";
  return start(output.starts_with(kStatus) ? output.substr(kStatus.size(), 3) : "200 OK") + output;
}
