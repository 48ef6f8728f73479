#include "text/pattern.hpp"

#include <pcre2.h>

#include <array>

#include "text/error.hpp"

namespace flopgate {
namespace {

std::string pcre_message(int code) {
  std::array<PCRE2_UCHAR, 200> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

template <typename Fact>
Fact fact_of(const pcre2_code* code, std::uint32_t which) {
  Fact fact{};
  pcre2_pattern_info(code, which, &fact);
  return fact;
}

}  // namespace

Pattern::Pattern(std::string_view text) : text_(text) {
  // ECMAScript's escapes and empty classes, which released patterns may use. In a log, ^ and $
  // go by lines.
  constexpr std::uint32_t kOptions =
      PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_DUPNAMES | PCRE2_MULTILINE;
  int error = 0;
  std::size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text_.c_str()), text_.size(), kOptions,
                            &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_)
    throw Error("bad regular expression: {}, at character {}", pcre_message(error), offset);
  if (fact_of<std::uint32_t>(code_.get(), PCRE2_INFO_NAMECOUNT) == 0) {
    throw Error("it has no named group, such as (?<m>[0-9]+)");
  }
}

std::map<std::string, std::string> Pattern::find(std::string_view subject) const {
  auto all = find_all(subject, 1);
  all.resize(1);
  return std::move(all.front());
}

std::vector<std::map<std::string, std::string>> Pattern::find_all(std::string_view subject,
                                                                  std::size_t most) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  std::vector<std::map<std::string, std::string>> all;
  for (std::size_t start = 0; start <= subject.size() && all.size() < most;) {
    const int found = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(subject.data()),
                                  subject.size(), start, 0, match.get(), nullptr);
    if (found == PCRE2_ERROR_NOMATCH) break;
    if (found < 0) throw Error("the pattern {} fails: {}", text_, pcre_message(found));

    auto& groups = all.emplace_back();
    const std::size_t* ends = pcre2_get_ovector_pointer(match.get());
    // Each entry is a group's number in two bytes, and then its name.
    const auto* entry = fact_of<PCRE2_SPTR>(code_.get(), PCRE2_INFO_NAMETABLE);
    for (auto left = fact_of<std::uint32_t>(code_.get(), PCRE2_INFO_NAMECOUNT); left > 0; --left) {
      const std::size_t* group = ends + 2 * (entry[0] << 8 | entry[1]);
      if (group[0] != PCRE2_UNSET) {
        groups[reinterpret_cast<const char*>(entry + 2)] =
            subject.substr(group[0], group[1] - group[0]);
      }
      entry += fact_of<std::uint32_t>(code_.get(), PCRE2_INFO_NAMEENTRYSIZE);
    }
    start = std::max(ends[1], start + 1);
  }
  return all;
}

}  // namespace flopgate
