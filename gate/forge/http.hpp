// One HTTP exchange, through libcurl.
#pragma once

#include <map>

#include "text/strings.hpp"

namespace flopgate {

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
/// cannot fix, such as a bad certificate or a reply over 64 MiB.
HttpReply exchange_http(const HttpRequest& request);

/// The text as the value of a query's parameter.
std::string url_encoded(std::string_view text);

/// Whether two URLs spell the same scheme, host and port.
bool same_origin(std::string_view a, std::string_view b);

/// The URL that a Link header calls "next", or nothing.
std::string next_link(std::string_view header);

}  // namespace flopgate
