// Claimed and analytical FLOPs, and accepting changes to them.
#include "gate/support/scripted.hpp"

TEST_CASE("a counter that disagrees with its formula fails even after accept") {
  ScriptedProject project;
  project.start("gemm/m:4/n:4/k:4;ms=1;flops=128", formula_rule("2*m*n*k"));
  project.accept().exits(0);
  project.merge();

  project.cases("gemm/m:4/n:4/k:4;ms=1;flops=144");
  project.check().exits(1);
  CHECK_THAT(project.accept().exits(0).out, has("will still fail"));
  CHECK(project.check().exits(1).find("gemm/m:4/n:4/k:4", "claimed_flops")["expected"] == "128");

  project.configure(formula_rule("2*m*n*k + m*n"));
  CHECK(project.check().exits(1).status_of("gemm/m:4/n:4/k:4", "flops") == "changed");
  project.accept().exits(0);
  CHECK(project.check().exits(0).status_of("gemm/m:4/n:4/k:4", "flops") == "accepted");
}

TEST_CASE("counts pass 64 bits exactly") {
  ScriptedProject project;
  project.start("gemm/n:10000001;ms=1;flops=2000000600000060000002", formula_rule("2*n^3"));
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("gemm/n:10000001", "flops")["head"] == "2000000600000060000002");
  project.configure(formula_rule("2*n^3 + 1"));
  project.check().exits(1);
}

TEST_CASE("a claim that is as wrong as on the base is a warning, and one that is more so fails") {
  ScriptedProject project;
  project.start("gemm/m:4;ms=1;flops=9", formula_rule("2*m"));
  CHECK_THAT(project.check({"--strict"}).exits(0).out, has("wrong by the same amount"));
  project.cases("gemm/m:4;ms=1;flops=10");
  project.accept().exits(0);
  project.check().exits(1);
}

TEST_CASE("formula variables come from segments, counters, names and labels") {
  ScriptedProject project;
  project.start("plain/f32/3/x/5;ms=1\nspmv;ms=1;counter.nnz=70\nconv_3x4;ms=1;label=1024#2",
                "[[rule]]\nmatch = 'plain*'\nflops = '10*arg0 + arg1'\n"
                "[[rule]]\nmatch = 'spmv*'\nflops = '2*nnz'\n"
                "[[rule]]\nmatch = 'conv*'\nflops = 'h*w*n'\n"
                "name_pattern = '(?<h>\\d+)x(?P<w>\\d+)'\nlabel_pattern = '^(?<n>\\d+)#'");
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("plain/f32/3/x/5", "flops")["head"] == "35");
  CHECK(answer.find("spmv", "flops")["head"] == "140");
  CHECK(answer.find("conv_3x4", "flops")["head"] == "12288");
}
