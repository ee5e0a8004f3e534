// Devices, streams and events. All work is done at once; what they track is which of it a card would have finished.
#pragma once

#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <chrono>
#include <map>

#include "state.h"

namespace rehearsal {

// As in torch, each device has a default stream (0), and hands the rest out in turn from one pool per priority.
constexpr int POOL_SIZE = 32;
constexpr int MAX_DEVICES = 64;
inline thread_local c10::StreamId current_streams[MAX_DEVICES] = {};

using Lane = std::pair<c10::DeviceIndex, c10::StreamId>;

inline Lane lane_of(const c10::Stream& stream) { return {resolve(stream.device_index()), stream.id()}; }

inline Lane current_lane(c10::DeviceIndex device) { return {device, current_streams[device]}; }

// A vector clock: for each stream, the tick up to which its work is known to be finished.
struct Clock {
    std::map<Lane, uint64_t> ticks;

    void join(const Clock& other) {
        for (auto [lane, tick] : other.ticks) {
            ticks[lane] = std::max(ticks[lane], tick);
        }
    }

    bool has_seen(Lane lane, uint64_t tick) const {
        auto found = ticks.find(lane);
        return found != ticks.end() && found->second >= tick;
    }
};

inline auto& stream_clocks = *new std::map<Lane, Clock>;
inline auto& host_clock = *new Clock;
inline std::optional<Lane> capturing_lane;

// Call with the lock held.
inline uint64_t next_tick(Lane lane) {
    static uint64_t ticks = 0;
    return stream_clocks[lane].ticks[lane] = ++ticks;
}

inline void refuse_in_capture(std::string_view what) {
    TORCH_CHECK(!capturing_lane, what, " makes the host wait for the device, which an XPU graph cannot capture. ",
                "Move it out of the captured region.");
}

inline void host_waits_for(Lane lane) {
    Lock lock(bookkeeping);
    host_clock.join(stream_clocks[lane]);
}

inline void stream_waits_for(Lane waiter, Lane lane) {
    Lock lock(bookkeeping);
    stream_clocks[waiter].join(stream_clocks[lane]);
}

struct Event {
    Clock clock;
    std::chrono::steady_clock::time_point time;
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override { return XPU; }
    c10::DeviceIndex deviceCount() const noexcept override { return card.devices; }
    c10::Device getDevice() const override { return {XPU, current_device}; }
    void setDevice(c10::Device device) const override { current_device = resolve(device.index()); }
    void uncheckedSetDevice(c10::Device device) const noexcept override { current_device = device.index(); }

    c10::Device exchangeDevice(c10::Device device) const override {
        return {XPU, std::exchange(current_device, resolve(device.index()))};
    }

    c10::DeviceCapability getDeviceCapability(c10::Device) const override {
        c10::DeviceCapability capability;
        auto& types = capability.capability_data.supported_scalar_types;
        types.has_Double = types.has_ComplexDouble = card.fp64;
        return capability;
    }

    static c10::Stream stream(c10::Device device, c10::StreamId id) {
        return c10::Stream(c10::Stream::UNSAFE, {XPU, resolve(device.index())}, id);
    }

    c10::Stream getDefaultStream(c10::Device device) const override { return stream(device, 0); }

    c10::Stream getStream(c10::Device device) const override {
        return stream(device, current_streams[resolve(device.index())]);
    }

    c10::Stream getNewStream(c10::Device device, int priority) const override {
        static std::atomic<unsigned> handed_out[MAX_DEVICES][3];
        int pool = std::clamp(priority, -1, 1) + 1;
        return stream(device, 1 + pool * POOL_SIZE + handed_out[resolve(device.index())][pool]++ % POOL_SIZE);
    }

    c10::Stream getStreamFromGlobalPool(c10::Device device, bool urgent) const override {
        return getNewStream(device, urgent ? -1 : 0);
    }

    c10::Stream exchangeStream(c10::Stream next) const override {
        return stream(next.device(), std::exchange(current_streams[resolve(next.device_index())], next.id()));
    }

    // Not `override`: older releases of torch do not declare it.
    bool isStreamCapturing(const c10::Stream& stream) const { return capturing_lane == lane_of(stream); }

    // The answer is "finished", on which the program may rely as on a wait.
    bool queryStream(const c10::Stream& stream) const override {
        synchronizeStream(stream);
        return true;
    }

    void synchronizeStream(const c10::Stream& stream) const override {
        refuse_in_capture("Synchronizing a stream");
        host_waits_for(lane_of(stream));
    }

    void synchronizeDevice(c10::DeviceIndex index) const override {
        refuse_in_capture("Synchronizing the device");
        index = resolve(index);
        Lock lock(bookkeeping);
        for (const auto& [lane, clock] : stream_clocks) {
            if (lane.first == index) {
                host_clock.join(clock);
            }
        }
    }

    void record(void** event, const c10::Stream& stream, c10::DeviceIndex index, c10::EventFlag) const override {
        TORCH_CHECK(index == -1 || index == stream.device_index(), "Event device index ", int{index},
                    " does not match recording stream's device index ", int{stream.device_index()}, ".");
        Lock lock(bookkeeping);
        delete static_cast<Event*>(*event);
        *event = new Event{stream_clocks[lane_of(stream)], std::chrono::steady_clock::now()};
    }

    void block(void* event, const c10::Stream& stream) const override {
        if (event) {
            Lock lock(bookkeeping);
            stream_clocks[lane_of(stream)].join(static_cast<Event*>(event)->clock);
        }
    }

    bool queryEvent(void* event) const override {
        synchronizeEvent(event);
        return true;
    }

    void synchronizeEvent(void* event) const override {
        if (event) {
            Lock lock(bookkeeping);
            host_clock.join(static_cast<Event*>(event)->clock);
        }
    }

    double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
        TORCH_CHECK(start && end, "Both events must be recorded before calculating elapsed time.");
        auto elapsed = static_cast<Event*>(end)->time - static_cast<Event*>(start)->time;
        return std::chrono::duration<double, std::milli>(elapsed).count();
    }

    void destroyEvent(void* event, c10::DeviceIndex) const noexcept override { delete static_cast<Event*>(event); }
};

}  // namespace rehearsal
