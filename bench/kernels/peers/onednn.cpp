// oneDNN's fused attention: the pattern that its graph interface compiles as one partition.
#include <map>
#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_graph.hpp>
#include <stdexcept>
#include <vector>

#include "peer.hpp"

namespace flopgate::attention::peers {
namespace {

namespace graph = dnnl::graph;
using Logical = graph::logical_tensor;
using Kind = graph::op::kind;
using reference::Buffer;

/// Builds a graph on the caller's memory, and runs it.
class Program {
 public:
  Logical tensor(DType dtype, const Logical::dims& dims, Buffer* memory = nullptr) {
    using Type = Logical::data_type;
    const Type type = dtype == DType::f32    ? Type::f32
                      : dtype == DType::bf16 ? Type::bf16
                                             : Type::f16;
    Logical made(++last_id_, type, dims, Logical::layout_type::strided);
    if (memory != nullptr) memory_[last_id_] = memory->bytes().data();
    return made;
  }

  /// A tensor whose memory the program keeps.
  Logical keep(Buffer buffer, const Logical::dims& dims) {
    kept_.push_back(std::make_unique<Buffer>(std::move(buffer)));
    return tensor(kept_.back()->dtype(), dims, kept_.back().get());
  }

  graph::op& add(Kind kind, const std::vector<Logical>& inputs, const Logical& output) {
    return ops_.emplace_back(++last_id_, kind, inputs, std::vector{output});
  }

  /// False if this processor has no fused kernel for the graph.
  bool compile() {
    graph::graph whole(dnnl::engine::kind::cpu);
    for (const graph::op& op : ops_) whole.add_op(op);
    whole.finalize();
    const std::vector<graph::partition> parts = whole.get_partitions();
    if (parts.size() != 1 || !parts.front().is_supported()) return false;
    const auto inputs = parts.front().get_input_ports(), outputs = parts.front().get_output_ports();
    try {
      compiled_ = parts.front().compile(inputs, outputs, engine_);
    } catch (const dnnl::error& error) {
      if (error.status == dnnl_unimplemented) return false;
      throw;
    }
    for (const Logical& port : inputs)
      inputs_.emplace_back(port, engine_, memory_.at(port.get_id()));
    for (const Logical& port : outputs)
      outputs_.emplace_back(port, engine_, memory_.at(port.get_id()));
    return true;
  }

  void run() {
    compiled_.execute(stream_, inputs_, outputs_);
    stream_.wait();
  }

 private:
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::size_t last_id_ = 0;
  std::map<std::size_t, void*> memory_;
  std::vector<std::unique_ptr<Buffer>> kept_;
  std::vector<graph::op> ops_;
  graph::compiled_partition compiled_;
  std::vector<graph::tensor> inputs_, outputs_;
};

Call call_of(const std::shared_ptr<Program>& program) {
  if (!program->compile()) return {};
  return {[program] { program->run(); }};
}

}  // namespace

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return "oneDNN " + std::to_string(version.major) + "." + std::to_string(version.minor);
}

Call onednn_attention(reference::Sample& sample) {
  const Shape& shape = sample.shape;
  const DType dtype = sample.dtype();
  // When decoding, a group's heads are best given as the queries of one head.
  const std::int64_t group = shape.heads / shape.kv_heads;
  const std::int64_t queries = shape.query_len == 1 ? group : shape.query_len;
  const bool grouped = group > 1 && shape.query_len > 1;
  const auto dims = [&](std::int64_t members, std::int64_t rows, std::int64_t columns) {
    return grouped ? Logical::dims{shape.batch, shape.kv_heads, members, rows, columns}
                   : Logical::dims{shape.batch, shape.kv_heads, rows, columns};
  };
  const auto program = std::make_shared<Program>();
  const Logical::dims of_scores = dims(group, queries, shape.key_len);
  Logical scores = program->tensor(DType::f32, of_scores);
  const auto apply = [&](Kind kind, const Logical& operand) {
    const Logical result = program->tensor(DType::f32, of_scores);
    program->add(kind, {scores, operand}, result);
    scores = result;
  };

  const Logical q = program->tensor(dtype, dims(group, queries, shape.head_dim), &sample.q);
  const Logical k = program->tensor(dtype, dims(1, shape.key_len, shape.head_dim), &sample.k);
  program->add(Kind::MatMul, {q, k}, scores).set_attr(graph::op::attr::transpose_b, true);
  apply(Kind::Multiply,
        program->keep({DType::f32, 1, static_cast<float>(sample.exact_scale())}, {1}));
  if (Buffer mask = additive_mask(sample, dtype); mask.size() > 0) {
    Logical::dims of_mask(of_scores.size() - 2, 1);
    of_mask.insert(of_mask.end(), {shape.query_len, shape.key_len});
    apply(Kind::Add, program->keep(std::move(mask), of_mask));
  }
  const Logical weights = program->tensor(dtype, of_scores);
  program->add(Kind::SoftMax, {scores}, weights).set_attr<std::int64_t>(graph::op::attr::axis, -1);
  const Logical v = program->tensor(dtype, dims(1, shape.key_len, shape.value_dim), &sample.v);
  program->add(Kind::MatMul, {weights, v},
               program->tensor(dtype, dims(group, queries, shape.value_dim), &sample.out));
  return call_of(program);
}

Call onednn_gemm(DType dtype, std::int64_t size) {
  const auto program = std::make_shared<Program>();
  const auto matrix = [&](std::uint32_t seed) {
    return program->keep(Buffer::random(dtype, size * size, seed), {size, size});
  };
  program->add(Kind::MatMul, {matrix(0), matrix(1)}, matrix(2));
  return call_of(program);
}

}  // namespace flopgate::attention::peers
