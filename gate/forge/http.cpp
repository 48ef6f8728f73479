#include <curl/curl.h>
#include <dlfcn.h>

#include <array>

#include "forge/forge.hpp"
#include "forge/http.hpp"
#include "os/environment.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

// A page of 100 comments of the largest size takes 26 MB.
constexpr std::size_t kLargestReply = std::size_t{64} << 20;

#ifdef FLOPGATE_STATIC
#define FLOPGATE_CURL(name) curl_##name
#else
// Loaded on first use: linked in, libcurl's thirty libraries would slow the start of every command.
template <typename Function>
Function* curl_function(const char* name) {
  static void* const library = dlopen("libcurl.so.4", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error("cannot load libcurl.so.4; install libcurl");
  return reinterpret_cast<Function*>(function);
}

#define FLOPGATE_CURL(name) curl_function<decltype(curl_##name)>("curl_" #name)
#endif

// One file runs on every distribution, and each keeps its certificates somewhere else.
std::optional<std::string> certificates_file() {
  if (auto named = environment_value("SSL_CERT_FILE")) return named;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (fs::exists(file)) return file;
  }
  return std::nullopt;
}

std::size_t receive_body(const char* data, std::size_t /*one*/, std::size_t size, void* reply) {
  std::string& body = static_cast<HttpReply*>(reply)->body;
  if (body.size() + size > kLargestReply) return 0;
  body.append(data, size);
  return size;
}

std::size_t receive_header(const char* data, std::size_t /*one*/, std::size_t size, void* reply) {
  auto& headers = static_cast<HttpReply*>(reply)->headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    headers.clear();  // a proxy's, or those of a "100 Continue"
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers[lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

bool is_lasting(CURLcode code) {
  constexpr std::array kLasting = {CURLE_UNSUPPORTED_PROTOCOL, CURLE_URL_MALFORMAT,
                                   CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE};
  return std::ranges::find(kLasting, code) != kLasting.end();
}

std::string origin_of(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return "";
  return lower_case(url.substr(0, url.find('/', scheme + 3)));
}

}  // namespace

HttpReply exchange_http(const HttpRequest& request) {
  curl_slist* list = nullptr;
  for (const std::string& header : request.headers) {
    list = FLOPGATE_CURL(slist_append)(list, header.c_str());
  }
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list,
                                                                   FLOPGATE_CURL(slist_free_all));
  // Never reused: when a kept connection dies, libcurl repeats the request by itself, even a POST.
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(FLOPGATE_CURL(easy_init)(),
                                                      FLOPGATE_CURL(easy_cleanup));
  const auto set = [&](CURLoption option, auto value) {
    FLOPGATE_CURL(easy_setopt)(handle.get(), option, value);
  };
  HttpReply reply;
  set(CURLOPT_URL, request.url.c_str());
  if (const auto file = certificates_file()) {
    set(CURLOPT_CAINFO, file->c_str());
    set(CURLOPT_PROXY_CAINFO, file->c_str());
  }
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.time_limit * 1000));
  set(CURLOPT_WRITEFUNCTION, &receive_body);
  set(CURLOPT_WRITEDATA, &reply);
  set(CURLOPT_HEADERFUNCTION, &receive_header);
  set(CURLOPT_HEADERDATA, &reply);
  if (!request.body.empty()) set(CURLOPT_POSTFIELDS, request.body.c_str());

  const CURLcode code = FLOPGATE_CURL(easy_perform)(handle.get());
  if (code == CURLE_WRITE_ERROR) {
    throw Error("the reply from {} is over the limit of {} MiB", request.url, kLargestReply >> 20);
  }
  if (code != CURLE_OK) {
    const std::string failure = FLOPGATE_CURL(easy_strerror)(code);
    if (is_lasting(code)) throw Error("cannot reach {}: {}", request.url, failure);
    return {.failure = failure};
  }
  long status = 0;
  const char* location = nullptr;
  FLOPGATE_CURL(easy_getinfo)(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  FLOPGATE_CURL(easy_getinfo)(handle.get(), CURLINFO_REDIRECT_URL, &location);
  reply.status = static_cast<int>(status);
  if (location != nullptr) reply.location = location;
  return reply;
}

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char& c : text) {
    encoded += is_plain({&c, 1}, "-._~") ? std::string(1, c)
                                         : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

bool same_origin(std::string_view a, std::string_view b) {
  return !origin_of(a).empty() && origin_of(a) == origin_of(b);
}

std::string next_link(std::string_view header) {
  // A URL may hold commas and semicolons, but no angle brackets.
  for (const std::string& link : split(header, '<')) {
    const std::size_t end = link.find('>');
    if (end != std::string::npos && contains(link.substr(end), "rel=\"next\"")) {
      return link.substr(0, end);
    }
  }
  return "";
}

}  // namespace flopgate
