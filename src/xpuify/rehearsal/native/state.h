// What every part of the shim shares: the card's limits, the current device, and one lock.
#pragma once

#include <c10/core/Device.h>
#include <c10/util/Exception.h>

#include <mutex>

// Called from Python through ctypes, so it must not throw.
#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace rehearsal {

constexpr auto XPU = c10::DeviceType::XPU;

struct Card {
    int devices = 0;
    size_t memory = 0;
    size_t largest_allocation = 0;
    bool fp64 = true;
};

inline Card card;
inline thread_local c10::DeviceIndex current_device = 0;
inline bool in_bad_fork = false;

// Guards the bookkeeping. It is never held while an operator computes, or while Python runs.
inline std::mutex bookkeeping;
using Lock = std::lock_guard<std::mutex>;

inline c10::DeviceIndex resolve(c10::DeviceIndex index) {
    TORCH_CHECK(index < card.devices, "The device index is out of range. It must be in [0, ", card.devices,
                "), but got ", int{index}, ". To rehearse on more devices, raise `devices`.");
    return index < 0 ? current_device : index;
}

class OnDevice {
public:
    explicit OnDevice(c10::DeviceIndex index) : previous(std::exchange(current_device, resolve(index))) {}
    ~OnDevice() { current_device = previous; }

private:
    c10::DeviceIndex previous;
};

}  // namespace rehearsal
