#include "probes/trace/symbol_names.hpp"

#include "support/catch.hpp"

using namespace flopgate::trace;

TEST_CASE("a function has one readable name in every build") {
  CHECK(readable_name("_Z6encodel.constprop.0") == "encode(long)");
  CHECK(readable_name("_ZN9criterion7bencher16Bencher$LT$M$GT$4iter17h5da5e4a4fd23b09eE") ==
        "criterion::bencher::Bencher<M>::iter");
  CHECK(readable_name("_RNvNtCs15kBYyAo9fc_4shop4till4ring") == "shop::till::ring");
  CHECK(readable_name("_RNvMs_NtCs9_4shop4tillNtB4_4Till3sum") == "shop::till::Till::sum");
  CHECK(readable_name("_RNvC99short") == "short");
  CHECK(is_standard_symbol("_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE"));
  CHECK(!is_standard_symbol("_RNvNtCs15kBYyAo9fc_4shop4till4ring"));
}
