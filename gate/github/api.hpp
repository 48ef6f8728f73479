// GitHub's REST API: its headers, redirects, pages, rate limits and passing faults.
#pragma once

#include <json/json.h>

#include <functional>
#include <optional>
#include <string>

#include "github/connection.hpp"

namespace flopgate {

struct ApiReply {
  int status = 0;  ///< Zero if none came.
  Json::Value json;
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
  ApiReply send(const std::string& method, const std::string& path, const Json::Value& body = {});

  /// After a rate limit or a passing fault, waits as long as is due and returns true.
  bool waits_to_retry(const ApiReply& reply);

  /// Repeats a request that is safe to repeat, until its answer is final.
  ApiReply insist(const std::string& method, const std::string& path);

  /// What is at `path`, which must be there.
  Json::Value get(const std::string& path);

  /// Each item of a list, through all its pages.
  void for_each(const std::string& path, const std::function<void(const Json::Value&)>& visit);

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

/// The member at a dotted path; null where the JSON has another shape.
const Json::Value& member_at(const Json::Value& json, std::string_view path);

/// The same as text or as a number: empty or zero for anything else.
std::string text_at(const Json::Value& json, const std::string& path);
std::int64_t number_at(const Json::Value& json, const std::string& path);

}  // namespace flopgate
