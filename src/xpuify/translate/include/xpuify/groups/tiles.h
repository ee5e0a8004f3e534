// Groups within a warp: tiles of a fixed size, and any set of lanes.
#pragma once

#include "blocks.h"

namespace __xpuify {

// Moves a value of any type between lanes, a word at a time.
template <class T, class Shuffle>
XPUIFY_DEVICE T shuffle_words(T value, Shuffle shuffle) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = shuffle(word);
  __builtin_memcpy((void*)&value, words, sizeof(T));
  return value;
}

// What tiles and other sets of lanes do alike. `Group::by_rank` renumbers a mask of lanes as a mask of ranks.
template <class Group>
class LaneGroup : public cooperative_groups::thread_group {
 public:
  XPUIFY_METHOD LaneGroup(unsigned lanes, unsigned meta_rank, unsigned meta_size)
      : thread_group(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

  XPUIFY_METHOD void sync() const { __syncwarp(__lanes()); }
  XPUIFY_METHOD unsigned meta_group_rank() const { return meta_rank_; }
  XPUIFY_METHOD unsigned meta_group_size() const { return meta_size_; }
  XPUIFY_METHOD int any(int predicate) const { return __any_sync(__lanes(), predicate); }
  XPUIFY_METHOD int all(int predicate) const { return __all_sync(__lanes(), predicate); }
  XPUIFY_METHOD unsigned ballot(int predicate) const { return ranks(__ballot_sync(__lanes(), predicate)); }

  template <class T>
  XPUIFY_METHOD unsigned match_any(T value) const {
    return ranks(__match_any_sync(__lanes(), value));
  }

  template <class T>
  XPUIFY_METHOD unsigned match_all(T value, int& all_equal) const {
    return ranks(__match_all_sync(__lanes(), value, &all_equal));
  }

 private:
  XPUIFY_METHOD unsigned ranks(unsigned lanes) const { return Group::by_rank(lanes, __lanes()); }
  unsigned meta_rank_, meta_size_;
};

}  // namespace __xpuify

namespace cooperative_groups {
namespace __v1 {

class coalesced_group : public __xpuify::LaneGroup<coalesced_group> {
 public:
  XPUIFY_METHOD explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : LaneGroup(lanes, meta_rank, meta_size) {}

  XPUIFY_METHOD unsigned num_threads() const { return __popc(__lanes()); }
  XPUIFY_METHOD unsigned size() const { return num_threads(); }
  XPUIFY_METHOD unsigned thread_rank() const { return __popc(__lanes() & ((1u << __xpuify::lane()) - 1)); }

  template <class T>
  XPUIFY_METHOD T shfl(T value, unsigned rank) const {
    unsigned lanes = __lanes(), source = __fns(lanes, 0, rank % size() + 1);
    return __xpuify::shuffle_words(value, [=](unsigned word) { return __shfl_sync(lanes, word, source); });
  }

  template <class T>
  XPUIFY_METHOD T shfl_up(T value, unsigned distance) const {
    return shfl(value, distance <= thread_rank() ? thread_rank() - distance : thread_rank());
  }

  template <class T>
  XPUIFY_METHOD T shfl_down(T value, unsigned distance) const {
    return shfl(value, distance < size() - thread_rank() ? thread_rank() + distance : thread_rank());
  }

  XPUIFY_DEVICE unsigned by_rank(unsigned chosen, unsigned members) {
    unsigned ranks = 0;
    for (unsigned rank = 0; members; rank++, members &= members - 1) {
      if (chosen & members & -members) ranks |= 1u << rank;
    }
    return ranks;
  }
};

template <unsigned width, class Parent = void>
class thread_block_tile;

template <unsigned width>
class thread_block_tile<width, void> : public __xpuify::LaneGroup<thread_block_tile<width>> {
  static_assert(width <= 32, "xpuify: tiles wider than a warp; use the whole block, or tiles of up to 32 threads");
  static_assert(width > 0 && (width & (width - 1)) == 0, "a tile's size must be a power of two");

 public:
  XPUIFY_METHOD thread_block_tile(unsigned meta_rank, unsigned meta_size)
      : __xpuify::LaneGroup<thread_block_tile>(lanes(), meta_rank, meta_size) {}

  XPUIFY_METHOD operator coalesced_group() const {
    return coalesced_group(lanes(), this->meta_group_rank(), this->meta_group_size());
  }

  XPUIFY_DEVICE constexpr unsigned num_threads() { return width; }
  XPUIFY_DEVICE constexpr unsigned size() { return width; }
  XPUIFY_DEVICE unsigned thread_rank() { return __xpuify::lane() % width; }
  XPUIFY_DEVICE void sync() { __syncwarp(lanes()); }
  XPUIFY_DEVICE unsigned by_rank(unsigned chosen, unsigned members) { return (chosen & members) >> first_lane(); }

#define XPUIFY_TILE_SHUFFLE(name)                                                                                      \
  template <class T>                                                                                                   \
  XPUIFY_DEVICE T name(T value, unsigned lane) {                                                                       \
    return __xpuify::shuffle_words(value, [=](unsigned word) { return __##name##_sync(lanes(), word, lane, width); }); \
  }

  XPUIFY_TILE_SHUFFLE(shfl)
  XPUIFY_TILE_SHUFFLE(shfl_up)
  XPUIFY_TILE_SHUFFLE(shfl_down)
  XPUIFY_TILE_SHUFFLE(shfl_xor)
#undef XPUIFY_TILE_SHUFFLE

 private:
  XPUIFY_DEVICE unsigned first_lane() { return __xpuify::lane() / width * width; }
  XPUIFY_DEVICE unsigned lanes() { return 0xffffffffu >> (32 - width) << first_lane(); }
};

template <unsigned width, class Parent>
class thread_block_tile : public thread_block_tile<width> {
 public:
  using thread_block_tile<width>::thread_block_tile;
};

XPUIFY_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
XPUIFY_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

template <unsigned width, class Parent>
XPUIFY_DEVICE thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank() / width, (parent.size() + width - 1) / width};
}

XPUIFY_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned width) {
  unsigned tile = parent.thread_rank() / width, lanes = 0, rest = parent.__lanes();
  for (unsigned rank = 0; rest; rank++, rest &= rest - 1) lanes |= rank / width == tile ? rest & -rest : 0;
  return coalesced_group(lanes, tile, (parent.size() + width - 1) / width);
}

XPUIFY_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned width) {
  return tiled_partition(coalesced_group(parent.__lanes()), width);
}

template <class Label>
XPUIFY_DEVICE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  unsigned lanes = __match_any_sync(parent.__lanes(), (unsigned long long)label), first = lanes & -lanes;
  unsigned leaders = __ballot_sync(parent.__lanes(), first == 1u << __xpuify::lane());
  return coalesced_group(lanes, __popc(leaders & (first - 1)), __popc(leaders));
}

XPUIFY_DEVICE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  unsigned chosen = __ballot_sync(parent.__lanes(), side), others = parent.__lanes() & ~chosen;
  bool both = chosen && others;
  return coalesced_group(side ? chosen : others, both && side, both ? 2 : 1);
}

}  // namespace __v1
}  // namespace cooperative_groups
