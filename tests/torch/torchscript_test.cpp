#include <gtest/gtest.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/custom_class.h>
#include <torch/optim.h>

#include <array>
#include <memory>
#include <shipscan/torch.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "native/inspect.hpp"
#include "support/reports.hpp"
#include "support/resources.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

namespace jit = torch::jit;

jit::Module load_scripted(const std::string& name) { return jit::load(SHIPSCAN_SCRIPTED "/" + name + ".pt"); }

jit::Module affine() {
  jit::Module module("Affine");
  module.register_parameter("weight", torch::rand({4, 4}).requires_grad_(), false);
  module.register_buffer("shift", torch::rand({4}));
  module.register_attribute("calls", c10::IntType::get(), 0);
  module.define(R"(
def forward(self, x):
    self.calls += 1
    return x.mm(self.weight) + self.shift * self.calls
)");
  return module;
}

jit::Module holding(const c10::IValue& value) {
  jit::Module module("Holder");
  module.register_attribute("held", value.type(), value);
  return module;
}

torch::Tensor output_of(const jit::Module& module) {
  torch::manual_seed(1);
  return module.get_method("forward")({torch::rand({3, 4})}).toTensor();
}

std::string exactly(const torch::Tensor& tensor) {
  std::ostringstream out;
  const torch::Tensor flat = tensor.detach().flatten();
  for (std::int64_t i = 0; i < flat.numel(); ++i) out << std::hexfloat << flat[i].item<double>() << ' ';
  return out.str();
}

// It runs here last, since it may change what it holds.
template <typename Task>
void expect_the_same_elsewhere(const Task& task) {
  const std::string elsewhere = run_elsewhere(task);
  EXPECT_EQ(elsewhere, task());
}

TEST(ScriptModules, ArriveHoweverTheyAreHeld) {
  struct Predictor {
    jit::Module model = affine();
  };
  struct Derived : jit::Module {
    int version = 3;
  };
  const jit::Module referred = affine();
  expect_the_same_elsewhere([copy = affine(), &referred, shared = std::make_shared<jit::Module>(affine()),
                             predictor = Predictor(), derived = Derived{affine()}, object = jit::Object(affine()),
                             empty = jit::Module()] {
    return text(exactly(output_of(copy)), exactly(output_of(referred)), exactly(output_of(*shared)),
                exactly(output_of(predictor.model)), exactly(output_of(derived)), derived.version,
                exactly(object.attr("shift").toTensor()), empty.retrieve_traced_inputs().size());
  });
}

TEST(ScriptModules, ThoseFromPythonGiveTheSameResultsInEitherMode) {
  jit::Module evaluating = load_scripted("tagger");
  evaluating.eval();
  output_of(evaluating);
  expect_the_same_elsewhere([training = load_scripted("tagger"), evaluating, traced = load_scripted("traced")] {
    std::string all;
    for (const jit::Module& module : {training, evaluating, traced}) {
      all += text(module.is_training(), exactly(output_of(module)));
      for (const auto& each : module.named_parameters()) all += text(each.name, each.value.requires_grad());
      for (const auto& each : module.named_buffers()) all += text(each.name, exactly(each.value.sum()));
    }
    return all;
  });
}

#ifndef __SANITIZE_ADDRESS__  // LibTorch leaks every interface that it compiles.
TEST(ScriptModules, AnInterfaceLeadsToTheModuleThatWasPluggedIn) {
  jit::Module changed = load_scripted("pluggable");
  changed.setattr("head", load_scripted("traced")._ivalue());
  expect_the_same_elsewhere([model = load_scripted("pluggable"), changed] {
    return exactly(output_of(model)) + exactly(output_of(changed));
  });
}
#endif

TEST(ScriptModules, EveryParameterIsUnderItsOwnName) {
  const jit::Module model = load_scripted("traced");
  const Report report = scan(model, {.name = "model"});
  EXPECT_EQ(summary(report), "");
  ASSERT_EQ(model.named_parameters().size(), 4U);
  for (const auto& each : model.named_parameters()) {
    EXPECT_NEAR(node_at(report, "model." + each.name).bytes, each.value.nbytes(), 100);
  }
}

TEST(ScriptModules, AFrozenOneBringsTheWeightsInItsCode) {
  jit::Module model = load_scripted("traced");
  model.eval();
  const jit::Module frozen = jit::freeze(model);
  EXPECT_GT(node_at(checked(shipscan::inspect(frozen, {.name = "model"})), "model[code]").bytes,
            sizeof(float) * 2 * 4 * 1000);
  expect_the_same_elsewhere([frozen] { return exactly(output_of(frozen)); });
}

TEST(ScriptModules, HandlesToOneObjectStillShareIt) {
  const jit::Module child = affine();
  jit::Module parent("Parent");
  parent.register_module("first", child);
  parent.register_module("second", child);
  parent.define("def forward(self, x):\n  return self.second.forward(self.first.forward(x))\n");
  const auto task = [child, parent, same = parent, row = child.attr("weight").toTensor().detach()[0]] {
    row.zero_();
    output_of(same);
    return text(parent == same, child.attr("calls").toInt(), child.attr("weight").toTensor()[0].sum().item<float>());
  };
  EXPECT_EQ(node_at(scan(task), "task.parent").also_held_by, std::vector<std::string>{"task.same"});
  EXPECT_EQ(run_elsewhere(task), "1 2 0");
}

TEST(ScriptModules, ClassesOfOneNameKeepTheirOwnCode) {
  jit::Module other("Affine");
  other.define("def forward(self, x):\n  return -x\n");
  expect_the_same_elsewhere([one = affine(), other] { return exactly(output_of(one)) + exactly(output_of(other)); });
}

TEST(ScriptModules, TrainingGoesOnElsewhereWithTheSameLosses) {
  const jit::Module model = load_scripted("traced");
  std::vector<torch::Tensor> parameters;
  for (const torch::Tensor& parameter : model.parameters()) parameters.push_back(parameter);
  const auto train = [adam = std::make_shared<torch::optim::Adam>(parameters, 0.01), model] {
    std::string losses;
    for (int step = 0; step < 3; ++step) {
      adam->step();  // With the gradients that were shipped, the first time.
      adam->zero_grad();
      const torch::Tensor loss = output_of(model).square().sum();
      loss.backward();
      losses += exactly(loss);
    }
    return losses;
  };
  const std::string first = train();
  const Report report = scan(train);
  EXPECT_NEAR(node_at(report, "task.model.0.weight.grad").bytes, parameters[0].nbytes(), 100);
  EXPECT_GT(node_at(report, "task.adam.state['0.weight']").bytes, 2 * parameters[0].nbytes());
  expect_the_same_elsewhere(train);
  EXPECT_NE(train(), first);
}

TEST(ScriptModules, OneOutlivesItsHandleAndCanBeSavedAndCloned) {
  const jit::Module model = load_scripted("traced");
  const jit::Module copy = *unpack<jit::Module>(packed(model));
  std::stringstream file;
  copy.save(file);
  EXPECT_EQ(copy.type()->name(), model.type()->name());
  EXPECT_EQ(exactly(output_of(jit::load(file))), exactly(output_of(model)));
  EXPECT_EQ(exactly(output_of(copy.clone())), exactly(output_of(model)));
}

TEST(ScriptModules, AreNotChangedByLooking) {
  const jit::Module model = affine();
  const std::string before = model.dump_to_str(true, true, true);
  const torch::Tensor weight = model.attr("weight").toTensor();
  EXPECT_TRUE(scan(model).ok());
  EXPECT_EQ(model.dump_to_str(true, true, true), before);
  EXPECT_EQ(weight.use_count(), 2U);
  EXPECT_EQ(weight._version(), 0);
}

TEST(ScriptModules, WhatCannotTravelIsOneFindingAtItsPlace) {
  const c10::IValue future = c10::make_intrusive<c10::ivalue::Future>(c10::IntType::get());
  EXPECT_EQ(findings(holding(future), {.name = "model"}), "unsupported-type model.held");
  EXPECT_EQ(findings(holding(torch::ones({2}).requires_grad_() * 2), {.name = "model"}), "autograd-graph model.held");

  const jit::Module unprintable = affine();
  const auto graph = unprintable.get_method("forward").graph();
  graph->appendNode(graph->create(c10::Symbol::fromQualString("nowhere::op"), 0));
  EXPECT_EQ(findings([unprintable, same = unprintable] { return unprintable == same; }),
            "unsupported-type task.unprintable");
  EXPECT_THROW(static_cast<void>(pack(unprintable)), NotShippable);

  const jit::Module unloadable("two words");
  std::stringstream file;
  unloadable.save(file);
  EXPECT_ANY_THROW(jit::load(file));
  EXPECT_EQ(findings(unloadable, {.name = "model"}), "unsupported-type model");
}

TEST(ScriptModules, ADeadOneIsNotFollowed) {
  alignas(jit::Module) std::array<const void*, sizeof(jit::Module) / sizeof(void*)> words{};
  words.fill(unreadable<char>());
  EXPECT_EQ(findings(*reinterpret_cast<const jit::Module*>(words.data()), {.name = "model"}), "dangling-pointer model");
}

// The parameter has no memory behind it, so this also shows that an inspection leaves the data alone.
TEST(ScriptModules, AParameterOnAGpuNeedsOneAtTheReceiver) {
  const c10::Storage storage(c10::Storage::use_byte_size_t(), 4000, {unreadable<char>(), {at::kCUDA, 0}});
  const auto weight = at::detail::make_tensor<c10::TensorImpl>(
      c10::Storage(storage), c10::DispatchKeySet(c10::DispatchKey::CUDA), caffe2::TypeMeta::Make<float>());
  weight.unsafeGetTensorImpl()->set_sizes_contiguous({1000});
  jit::Module model("OnGpu");
  model.register_parameter("weight", weight, false);
  const auto findings_for = [&model](const native::Receiver& receiver) {
    return summary(
        checked(native::inspect_object(&model, detail::anchor_of<jit::Module>(), {.name = "model"}, receiver).report));
  };
  EXPECT_EQ(findings_for({}), "");
  EXPECT_EQ(findings_for({.lacks_gpu = true}), "device-mismatch model.weight");
}

struct Tally : torch::CustomClassHolder {
  explicit Tally(std::int64_t start) : count(start) {}
  std::int64_t count;
};
struct Connection : torch::CustomClassHolder {};

void register_custom_classes() {
  static const auto tally =
      torch::class_<Tally>("shipscan_test", "Tally")
          .def("next", [](const c10::intrusive_ptr<Tally>& self) { return ++self->count; })
          .def_pickle(
              [](const c10::intrusive_ptr<Tally>& self) { return torch::full({1}, self->count); },
              [](const torch::Tensor& state) { return c10::make_intrusive<Tally>(state.item<std::int64_t>()); });
  static const torch::class_<Connection> connection("shipscan_test", "Connection");
}

TEST(ScriptModules, ACustomClassGoesThroughItsOwnPickling) {
  register_custom_classes();
  const auto tally = c10::make_intrusive<Tally>(5);
  jit::Module model = holding(tally);
  model.define("def forward(self, x):\n  return torch.tensor(self.held.next())\n");
  const torch::Tensor other = torch::ones({2});
  const auto task = [model, same = c10::IValue(tally), other, inner = other.data_ptr<float>() + 1] {
    const auto next = output_of(model).item<int>();
    return text(next, same.toCustomClass<Tally>()->count, inner - other.data_ptr<float>());
  };
  EXPECT_EQ(run_elsewhere<register_custom_classes>(task), "6 6 1");
  EXPECT_EQ(findings(holding(c10::make_intrusive<Connection>()), {.name = "model"}), "unsupported-type model.held");
}

TEST(ScriptValues, ArriveWithTheirTypesAndTheirSharing) {
  const c10::List<std::int64_t> sizes({1, 2});
  c10::Dict<std::string, c10::List<std::int64_t>> named;
  named.insert("sizes", sizes);
  const std::vector<c10::IValue> inputs{sizes,
                                        named,
                                        std::tuple(true, 0.1, std::string("text")),
                                        c10::IValue(),
                                        c10::Device(at::kCPU),
                                        c10::complex<double>(1, 2),
                                        torch::arange(3),
                                        c10::List<std::optional<torch::Tensor>>()};
  EXPECT_EQ(findings(inputs), "");
  expect_the_same_elsewhere([inputs] {
    inputs[0].toIntList().push_back(3);
    std::string all;
    for (const c10::IValue& input : inputs) all += text(input.type()->annotation_str(), input);
    return all;
  });
}

TEST(ScriptValues, ATracedScalarStillDoesNotWidenAResult) {
  const torch::Tensor half = torch::scalar_tensor(0.5, torch::kDouble);
  half.unsafeGetTensorImpl()->set_wrapped_number(true);
  EXPECT_EQ(run_elsewhere([half] { return text((torch::arange(3) * half).dtype()); }), "float");
}

TEST(ScriptValues, NestingWithoutEndIsAFinding) {
  c10::IValue nested = 1;
  for (int i = 0; i < 300; ++i) nested = c10::ivalue::Tuple::create(nested);
  const Report report = scan(nested);
  ASSERT_EQ(report.findings().size(), 1U);
  EXPECT_EQ(report.findings()[0].code, Code::unsupported_type);
}

}  // namespace
}  // namespace shipscan::test
