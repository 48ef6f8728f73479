#include "forge/api.hpp"

#include <cmath>
#include <ctime>

#include "text/error.hpp"

namespace flopgate {
namespace {

constexpr int kMostRedirects = 5;
constexpr int kMostPages = 200;
constexpr int kMostRetries = 5;
constexpr double kMostSecondsPaused = 600;
constexpr double kSecondaryLimitSeconds = 60;  // the least that GitHub asks for
constexpr std::size_t kLongestMessage = 500;

JsonDocument json_or_nothing(const std::string& text) {
  try {
    return JsonDocument(text);
  } catch (const Error&) {
    return {};
  }
}

std::string message_of(const JsonField& json) {
  Strings parts = {json.text_at("message"), json.text_at("error"),
                   json.text_at("error_description"), json.text_at("errors")};
  for (const JsonField& error :
       json.at("errors").is_list() ? json.at("errors").items() : std::vector<JsonField>()) {
    parts.push_back(error.is_text() ? error.text() : error.text_at("message"));
  }
  std::erase(parts, "");
  return join(parts, ": ");
}

std::optional<double> rate_limit_of(const HttpReply& reply, const std::string& message) {
  if (reply.status != 403 && reply.status != 429) return std::nullopt;
  const auto seconds = [&](const std::string& name) {
    return all_digits(reply.header(name)) ? std::strtod(reply.header(name).c_str(), nullptr) : 0;
  };
  if (all_digits(reply.header("retry-after"))) return std::max(seconds("retry-after"), 1.0);
  if (reply.header("x-ratelimit-remaining") == "0" && seconds("x-ratelimit-reset") > 0) {
    return std::max(seconds("x-ratelimit-reset") - static_cast<double>(std::time(nullptr)), 0.0) +
           1;
  }
  if (reply.status == 429 || contains(lower_case(message), "rate limit")) return 0;
  return std::nullopt;
}

}  // namespace

Api::Api(Connection connection) : connection_(std::move(connection)) {
  const std::string url = lower_case(connection_.api_url);
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    throw Error("{} must be the API's URL, starting with https://, and is '{}'",
                connection_.url_variable, connection_.api_url);
  }
  connection_.token = std::string(trim(connection_.token));
  if (connection_.token.empty())
    throw Error("set {} to a token that may comment", connection_.token_variable);
  if (std::ranges::any_of(connection_.token, [](char c) { return c <= ' ' || c > '~'; })) {
    throw Error("{} holds a space, a line break or another byte that no token has",
                connection_.token_variable);
  }
}

HttpReply Api::follow_redirects(HttpRequest request) const {
  for (int followed = 0; followed <= kMostRedirects; ++followed) {
    HttpReply reply = exchange_http(request);
    // 303 means "done, now fetch this", and is no call to repeat a write.
    if (reply.location.empty() || reply.status / 100 != 3 || reply.status == 303) return reply;
    if (!same_origin(reply.location, request.url)) {
      doubt_url(request.url + " redirects to another server, which must not get the token");
    }
    request.url = reply.location;
  }
  throw Error("{} redirects more than {} times", request.url, kMostRedirects);
}

ApiReply Api::send(const std::string& method, const std::string& path, const std::string& body) {
  HttpRequest request{
      .method = method,
      .url = path.starts_with('/') ? connection_.api_url + path : path,
      .headers = {connection_.token_header + connection_.token, "User-Agent: flopgate"},
      .time_limit = connection_.time_limit};
  append(request.headers, connection_.headers);
  if (!body.empty()) {
    request.body = body;
    request.headers.emplace_back("Content-Type: application/json");
  }
  if (method != "GET") {
    if (just_wrote_) pause(1);  // as GitHub asks
    just_wrote_ = true;
  }
  const HttpReply http = follow_redirects(request);

  ApiReply reply{.status = http.status,
                 .body = json_or_nothing(http.body),
                 .next_page = next_link(http.header("link"))};
  const std::string message = replace_all(message_of(reply.body.top()), connection_.token, "***");
  const std::string answer =
      http.status == 0 ? http.failure
                       : fmt::format("{} {}", http.status, message.substr(0, kLongestMessage));
  reply.account = printable(fmt::format("{} {}: {}", method, request.url, trim(answer)));
  reply.rate_limit = rate_limit_of(http, message);
  return reply;
}

bool Api::waits_to_retry(const ApiReply& reply) {
  if (!reply.rate_limit && !reply.is_uncertain()) return false;
  const int earlier = reply.rate_limit ? rate_limits_++ : faults_++;
  if (earlier >= kMostRetries)
    throw Error("{}; gave up after {} tries", reply.account, earlier + 1);
  double seconds = std::ldexp(reply.rate_limit ? kSecondaryLimitSeconds : 1, earlier);
  if (reply.rate_limit > 0) seconds = *reply.rate_limit;
  if (seconds_paused_ + seconds > kMostSecondsPaused) {
    throw Error("{}; the next try is due in {:.0f} s, and flopgate waits {:.0f} s in all",
                reply.account, seconds, kMostSecondsPaused);
  }
  fmt::print(stderr, "flopgate: {}; waiting {:.0f} s\n", reply.account, seconds);
  pause(seconds);
  return true;
}

ApiReply Api::insist(const std::string& method, const std::string& path) {
  while (true) {
    ApiReply reply = send(method, path);
    if (!waits_to_retry(reply)) return reply;
  }
}

JsonDocument Api::get(const std::string& path) {
  ApiReply reply = insist("GET", path);
  expect_status(reply, 200);
  return std::move(reply.body);
}

void Api::for_each(const std::string& path, const std::function<void(const JsonField&)>& visit) {
  std::string page = path;
  for (int read = 0; read < kMostPages; ++read) {
    const ApiReply reply = insist("GET", page);
    expect_status(reply, 200);
    if (!reply.body.top().is_list()) doubt_url(reply.account + ", with no list");
    for (const JsonField& item : reply.body.top().items()) visit(item);
    if (reply.next_page.empty()) return;
    if (!same_origin(reply.next_page, connection_.api_url)) {
      throw Error("the next page of {} is on another server, which must not get the token", path);
    }
    page = reply.next_page;
  }
  throw Error("{} has more than the limit of {} pages", path, kMostPages);
}

void Api::pause(double seconds) {
  connection_.pause(seconds);
  seconds_paused_ += seconds;
  just_wrote_ = false;
}

void Api::doubt_url(const std::string& what) const {
  throw Error("{}; is {} right?", what, connection_.url_variable);
}

void Api::expect_status(const ApiReply& reply, int status) const {
  if (reply.status == status) return;
  if (reply.status == 401) {
    throw Error("{}; {} is wrong or has expired", reply.account, connection_.token_variable);
  }
  if (reply.status == 404) {
    throw Error("{}; it does not exist, or the token may not see it", reply.account);
  }
  throw Error("{}; expected {}", reply.account, status);
}

}  // namespace flopgate
