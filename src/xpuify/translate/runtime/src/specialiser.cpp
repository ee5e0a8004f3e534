#include "specialiser.h"

#include <algorithm>

namespace xpuify::runtime {
namespace {

// A build takes about half a second of a processor, so a kernel must first show that it is busy. These count work and
// not time, so that a second run of a program asks for just what the first one left in the cache.
constexpr uint64_t fewest_launches = 8, many_launches = 1000;
constexpr double many_threads = 1 << 22;

enum class Policy { never, when_busy, at_once };

Policy policy() {
  const char* variable = std::getenv("XPUIFY_SPECIALISE");
  const std::string_view choice = variable ? variable : "";
  return choice == "0" ? Policy::never : choice == "now" ? Policy::at_once : Policy::when_busy;
}

using Lowerings = std::vector<std::shared_future<Lowered>>;

bool is_ready(const std::shared_future<Lowered>& future) {
  return future.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

}  // namespace

Facts::Facts(const Lowered& base, const Launch& launch) : grid_(launch.grid) {
  for (const Argument& argument : base.arguments) {
    if (argument.kind == Argument::Kind::pointer) pointers_.push_back(&argument);
    if (argument.foldable) values_.push_back({&argument, {argument.in(launch.parameters), argument.size}});
  }
}

Facts::Facts(const Lowered& base, std::string_view text) : aligned_(false), distinct_(false) {
  for (const Argument& argument : base.arguments) {
    if (argument.kind == Argument::Kind::pointer) pointers_.push_back(&argument);
  }
  for (const std::string_view view : split(text, ' ')) {
    const std::string word(view);
    aligned_ |= word == "aligned";
    distinct_ |= word == "distinct";
    if (dim3 grid; std::sscanf(word.c_str(), "grid=%u,%u,%u", &grid.x, &grid.y, &grid.z) == 3) grid_ = grid;
    size_t parameter, offset;
    unsigned long long digits;
    if (std::sscanf(word.c_str(), "value=%zu,%zu,%llx", &parameter, &offset, &digits) != 3) continue;
    for (const Argument& argument : base.arguments) {
      if (!argument.foldable || argument.parameter != parameter || argument.offset != offset) continue;
      const uint64_t value = __builtin_bswap64(digits) >> 8 * (8 - argument.size);  // The text is in memory order.
      values_.push_back({&argument, {reinterpret_cast<const char*>(&value), argument.size}});
    }
  }
}

bool Facts::Value::holds_for(const Launch& launch) const {
  return std::memcmp(argument->in(launch.parameters), bytes.data(), bytes.size()) == 0;
}

bool Facts::all_aligned(const Launch& launch) const {
  uintptr_t bits = 0;
  for (const Argument* pointer : pointers_) bits |= read_at<uintptr_t>(pointer->in(launch.parameters));
  return bits % 16 == 0;
}

bool Facts::all_distinct(const Launch& launch) const {
  static auto& seen = global<std::vector<const Allocation*>>();
  seen.clear();
  for (const Argument* pointer : pointers_) {
    const void* address = read_at<void*>(pointer->in(launch.parameters));
    if (!address) continue;
    const Allocation* allocation = allocation_at(address);
    if (!allocation || allocation->origin != Allocation::Origin::program) return false;
    if (std::count(seen.begin(), seen.end(), allocation)) return false;
    seen.push_back(allocation);
  }
  return true;
}

bool Facts::hold_for(const Launch& launch) const {
  const auto holds = [&](const Value& value) { return value.holds_for(launch); };
  return (!grid_ || same(*grid_, launch.grid)) && std::all_of(values_.begin(), values_.end(), holds) &&
         (!aligned_ || all_aligned(launch)) && (!distinct_ || all_distinct(launch));
}

void Facts::keep_those_of(const Launch& launch) {
  if (grid_ && !same(*grid_, launch.grid)) grid_.reset();
  erase_where(values_, [&](const Value& value) { return !value.holds_for(launch); });
  aligned_ = aligned_ && all_aligned(launch);
  distinct_ = distinct_ && all_distinct(launch);
}

std::string Facts::text() const {
  std::string text = grid_ ? " grid=" + text_of(*grid_) : "";
  for (const auto& [argument, bytes] : values_) {
    text += " value=" + std::to_string(argument->parameter) + ',' + std::to_string(argument->offset) + ',' +
            hexadecimal(bytes);
  }
  return text + (aligned_ ? " aligned" : "") + (distinct_ ? " distinct" : "");
}

Specialiser::Specialiser(std::shared_ptr<Variant> base)
    : base_(std::move(base)), attempts_left_(base_->lowered.gains_from_facts && policy() != Policy::never ? 2 : 0) {}

Variant& Specialiser::choose(const Image& image, const Device& device, const Launch& launch) {
  if (lowering_.valid() && is_ready(lowering_)) collect(device);
  for (const auto& [facts, variant] : ready_) {
    if (facts.hold_for(launch)) return *variant;
  }
  if (attempts_left_ > 0 && !lowering_.valid()) observe(image, launch);
  return *base_;
}

void Specialiser::specialise(const Image& image, const Device& device, const std::string& request,
                             std::string_view text) {
  if (policy() == Policy::never) return;
  const Facts facts(base(), text);
  ready_.emplace_back(facts, std::make_shared<Variant>(lower(image, request + facts.text()), device));
}

void Specialiser::observe(const Image& image, const Launch& launch) {
  if (!common_) common_.emplace(base(), launch);
  common_->keep_those_of(launch);
  threads_ += double(launch.grid.x) * launch.grid.y * launch.grid.z * launch.block_size();
  if (++launches_ < fewest_launches) return;
  static const bool at_once = policy() == Policy::at_once;
  if (!at_once && launches_ < many_launches && threads_ < many_threads) return;

  launches_ = threads_ = 0;
  const std::string facts = common_->text(), request = base().request + facts;
  attempts_left_ = facts.empty() ? 0 : attempts_left_ - 1;
  if (facts.empty()) return;

  // The program goes on with the base while the compiler runs. What is in the cache is loaded by the next launch.
  const bool now = at_once || lowered_already(image, request);
  lowering_ =
      std::async(now ? std::launch::deferred : std::launch::async, [&image, request] { return lower(image, request); });
  if (now) return;
  erase_where(global<Lowerings>(), is_ready);
  global<Lowerings>().push_back(lowering_);
}

// The driver's build stays on the program's thread: at exit, a driver is torn down under any other thread that uses it.
void Specialiser::collect(const Device& device) {
  try {
    ready_.emplace_back(*common_, std::make_shared<Variant>(std::exchange(lowering_, {}).get(), device));
  } catch (const Failure& failure) {
    tell(failure.message + "\nThat build was to be faster. The kernel goes on running unspecialised.");
    attempts_left_ = 0;
  }
}

void finish_specialising() {
  for (const auto& lowering : std::exchange(global<Lowerings>(), {})) lowering.wait();
}

}  // namespace xpuify::runtime
