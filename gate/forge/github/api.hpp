#pragma once

#include <chrono>
#include <map>
#include <thread>

#include "text/json.hpp"

namespace flopgate {

// One HTTP exchange, through libcurl.

struct HttpRequest {
  std::string method;
  std::string url;
  Strings headers;
  std::string body;
  double time_limit = 30;  ///< In seconds.
};

struct HttpReply {
  int status = 0;       ///< Zero if no whole reply came; the request may still have taken effect.
  std::string failure;  ///< Why none came.
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string location;                        ///< Where a redirect leads, as a whole URL.
  std::string body;

  /// Empty if there is none.
  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

/// Sends it once, on a new connection, and follows no redirect. Throws Error for what trying again
/// cannot mend, such as a bad certificate or a reply over 64 MiB.
HttpReply exchange_http(const HttpRequest& request);

/// The text as the value of a query's parameter.
std::string url_encoded(std::string_view text);

/// Whether two URLs spell the same scheme, host and port.
bool same_origin(std::string_view a, std::string_view b);

/// The URL that a Link header calls "next", or nothing.
std::string next_link(std::string_view header);

/// How to reach GitHub's REST API.
struct Connection {
  std::string api_url;  ///< Without a final slash. An Enterprise Server's has a path.
  std::string token;
  double time_limit = 30;  ///< Of one request, in seconds.
  std::function<void(double)> pause = [](double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  };
};

// GitHub's REST API: its headers, redirects, pages, rate limits and passing faults.

struct ApiReply {
  int status = 0;     ///< Zero if none came.
  JsonDocument body;  ///< Empty if it is no JSON, as a proxy's page is not.
  std::string next_page;
  std::string account;               ///< The request and its answer in words, without the token.
  std::optional<double> rate_limit;  ///< Seconds to wait, or zero if GitHub does not say.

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

 private:
  Connection connection_;
  int faults_ = 0;
  int rate_limits_ = 0;
  double seconds_paused_ = 0;
  bool just_wrote_ = false;
};

/// Throws Error, with the likely remedy, unless the reply has this status.
void expect_status(const ApiReply& reply, int status);

}  // namespace flopgate
