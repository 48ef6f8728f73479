#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "os/process.hpp"

/// Serves the repositories below a folder over HTTP on loopback, through `git http-backend`.
class GitServer {
 public:
  /// Of the shape of GitHub's, and what follows "basic" in a header that carries it.
  static constexpr const char* kToken = "ghs_12345_made.up-token";
  static constexpr const char* kEncodedToken =
      "eC1hY2Nlc3MtdG9rZW46Z2hzXzEyMzQ1X21hZGUudXAtdG9rZW4=";

  GitServer(const flopgate::fs::path& folder, flopgate::Environment environment);
  ~GitServer();
  GitServer(const GitServer&) = delete;
  GitServer& operator=(const GitServer&) = delete;

  const std::string& url() const { return url_; }

  std::atomic<bool> is_private = false;  ///< Then it wants exactly one header with the token.
  std::atomic<int> authorised_requests = 0;

 private:
  std::string answer(int connection);

  flopgate::Environment environment_;
  flopgate::Descriptor listener_;
  std::string url_;
  std::thread thread_;
};
