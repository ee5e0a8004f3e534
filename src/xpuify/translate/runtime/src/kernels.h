// The program's kernels, which it names by the addresses of their host stubs.
#pragma once

#include <list>

#include "specialiser.h"
#include "tunings.h"

namespace xpuify::runtime {

class Kernel {
 public:
  Kernel(std::shared_ptr<Module> module, const char* name) : module(std::move(module)), name(name) {}

  // Lowers and builds on first use.
  Specialiser& variants_for(const Device& device, const Launch& launch);

  // Any lowering of the kernel, for what they all share: parameters, bounds and static shared memory.
  const Lowered& description();

  size_t dynamic_shared_limit(const Device& device);

  const std::shared_ptr<Module> module;
  const char* const name;
  std::map<int, size_t> chosen_shared_limit;  // By device.

 private:
  struct Shape {
    const Device* device;
    size_t stack;
    std::optional<dim3> block;  // None for the variant that serves any.
    std::optional<Specialiser> variants = std::nullopt;
    Failure failure = {};  // Why there are none, kept so that a launch in a loop does not compile each time.
  };

  // A class of launches that has been looked up among the tunings.
  struct Tuned {
    const Device* device;
    size_t stack;
    dim3 block;
    int size_class;
    std::optional<Specialiser> variants = std::nullopt;
  };

  Shape build(const Device& device, std::optional<dim3> block);
  std::optional<Specialiser>& tuned_for(const Device& device, const Launch& launch);

  std::list<Shape> shapes_;
  std::list<Tuned> tuned_;
  std::optional<bool> has_tunings_;
  std::optional<Lowered> description_;
};

const std::shared_ptr<Kernel>& find_kernel(const void* stub);

}  // namespace xpuify::runtime
