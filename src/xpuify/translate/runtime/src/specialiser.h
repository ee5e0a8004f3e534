// Rebuilding a busy kernel for what its launches have in common, behind a guard that every launch checks.
#pragma once

#include <future>

#include "variant.h"

namespace xpuify::runtime {

// What the compiler may assume of a launch, beyond its block's shape.
class Facts {
 public:
  // The most that could be said of launches like this one. `keep_those_of` then weeds that.
  Facts(const Lowered& base, const Launch& launch);

  // Those facts of a `text()` that apply to this kernel.
  Facts(const Lowered& base, std::string_view text);

  bool hold_for(const Launch& launch) const;
  void keep_those_of(const Launch& launch);
  std::string text() const;

 private:
  struct Value {
    const Argument* argument;
    std::string bytes;

    bool holds_for(const Launch& launch) const;
  };

  bool all_aligned(const Launch& launch) const;
  bool all_distinct(const Launch& launch) const;

  std::optional<dim3> grid_;
  std::vector<Value> values_;
  std::vector<const Argument*> pointers_;
  bool aligned_ = true, distinct_ = true;
};

// A base variant, which serves every launch of one block shape, and at most two specialised ones.
class Specialiser {
 public:
  explicit Specialiser(std::shared_ptr<Variant> base);

  Variant& choose(const Image& image, const Device& device, const Launch& launch);
  const Lowered& base() const { return base_->lowered; }
  bool has_specialised() const { return lowering_.valid() || !ready_.empty(); }

  // Builds a variant now, for facts that an earlier run found.
  void specialise(const Image& image, const Device& device, const std::string& request, std::string_view facts);

 private:
  void observe(const Image& image, const Launch& launch);
  void collect(const Device& device);

  std::shared_ptr<Variant> base_;
  std::vector<std::pair<Facts, std::shared_ptr<Variant>>> ready_;
  std::optional<Facts> common_;  // To the launches that the base has served.
  std::shared_future<Lowered> lowering_;
  int attempts_left_;
  uint64_t launches_ = 0;
  double threads_ = 0;
};

// Waits for lowerings that are under way, so that they reach the cache and outlive nothing that they use.
void finish_specialising();

}  // namespace xpuify::runtime
