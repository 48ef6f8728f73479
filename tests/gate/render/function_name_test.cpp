#include "render/report_view.hpp"

#include "support/catch.hpp"
#include "text/strings.hpp"

using namespace flopgate;

TEST_CASE("a long function name gives up its arguments before its name") {
  const auto shorten = [](const std::string& pattern) {
    return short_function_name(replace_all(pattern, "$", std::string(120, 'x')));
  };
  CHECK(shorten("void dot<float>(float const*)") == "void dot<float>(float const*)");
  CHECK(shorten("a::Block<b::Products<$>, 4>::run(c<int> const&) const") ==
        "a::Block<...>::run(...) const");
  CHECK(shorten("(anonymous namespace)::f<(anonymous namespace)::$>()") ==
        "(anonymous namespace)::f<...>()");
  CHECK(shorten("operator<< <$>(int)") == "operator<< <...>(...)");
  CHECK(shorten("A<&B::operator>, $>::operator<(A)") == "A<...>::operator<(...)");
  CHECK(shorten("f($)::{lambda(int)#1}::operator()(int)") ==
        "f(...)::{lambda(...)#1}::operator()(...)");
  CHECK(shorten("P<$>::operator->()") == "P<...>::operator->()");
  CHECK(shorten("$::inner::run(int)") == "...::inner::run(...)");
  CHECK(shorten("$") == "..." + std::string(100, 'x'));
}
