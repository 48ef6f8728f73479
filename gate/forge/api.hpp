// A forge's REST API: its redirects, pages, rate limits and passing faults.
#pragma once

#include <chrono>
#include <thread>

#include "forge/http.hpp"
#include "text/json.hpp"

namespace flopgate {

/// How to reach an API.
struct Connection {
  std::string api_url;  ///< Without a final slash.
  std::string token;
  std::string url_variable;  ///< Where those two come from, for messages.
  std::string token_variable;
  std::string token_header = "Authorization: Bearer ";  ///< What the token follows.
  Strings headers;
  double time_limit = 30;  ///< Of one request, in seconds.
  std::function<void(double)> pause = [](double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  };
};

struct ApiReply {
  int status = 0;     ///< Zero if none came.
  JsonDocument body;  ///< Empty if it is no JSON, as a proxy's page is not.
  std::string next_page;
  std::string account;               ///< The request and its answer in words, without the token.
  std::optional<double> rate_limit;  ///< Seconds to wait, or zero if the server does not say.

  /// Whether it is unknown if the request took effect.
  bool is_uncertain() const { return status == 0 || status >= 500; }
};

/// Paths start with a slash. Everything throws Error once trying again is hopeless.
class Api {
 public:
  explicit Api(Connection connection);

  /// One request, following redirects within the API's origin.
  ApiReply send(const std::string& method, const std::string& path, const std::string& body = "");

  /// After a rate limit or a passing fault, waits as long as is due and returns true.
  bool waits_to_retry(const ApiReply& reply);

  /// Repeats a request that is safe to repeat, until its answer is final.
  ApiReply insist(const std::string& method, const std::string& path);

  /// What is at `path`, which must be there.
  JsonDocument get(const std::string& path);

  /// Each item of a list, through all its pages.
  void for_each(const std::string& path, const std::function<void(const JsonField&)>& visit);

  void pause(double seconds);

  /// Throws Error, with the likely remedy, unless the reply has this status.
  void expect_status(const ApiReply& reply, int status) const;

  /// Throws Error for an answer that this API would never give.
  [[noreturn]] void doubt_url(const std::string& what) const;

 private:
  HttpReply follow_redirects(HttpRequest request) const;

  Connection connection_;
  int faults_ = 0;
  int rate_limits_ = 0;
  double seconds_paused_ = 0;
  bool just_wrote_ = false;
};

}  // namespace flopgate
