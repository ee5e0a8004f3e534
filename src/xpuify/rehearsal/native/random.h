// An XPU generator is a CPU generator inside, so one seed gives the same numbers on both.
#pragma once

#include <ATen/CPUGeneratorImpl.h>

#include "state.h"

namespace rehearsal {

struct Generator final : c10::GeneratorImpl {
    at::Generator host = at::detail::createCPUGenerator();
    uint64_t offset = 0;

    explicit Generator(c10::DeviceIndex index)
        : GeneratorImpl({XPU, index}, c10::DispatchKeySet(c10::DispatchKey::XPU)) {}

    static c10::DeviceType device_type() { return XPU; }

    const at::Generator& for_one_operator() {
        offset += 4;
        return host;
    }

    void set_current_seed(uint64_t seed) override {
        host.set_current_seed(seed);
        offset = 0;
    }

    uint64_t current_seed() const override { return host.current_seed(); }

    uint64_t seed() override {
        offset = 0;
        return host.seed();
    }

    // The CPU's engine cannot seek. Restarting it whenever the offset is read or set makes each offset repeatable.
    uint64_t get_offset() const override {
        at::mt19937 engine(current_seed() + offset * 0x9E3779B9);
        auto state = engine.data();
        state.seed_ = current_seed();
        engine.set_data(state);
        host.get<at::CPUGeneratorImpl>()->set_current_seed(state.seed_);
        host.get<at::CPUGeneratorImpl>()->set_engine(engine);
        return offset;
    }

    void set_offset(uint64_t value) override {
        TORCH_CHECK(value % 4 == 0, "offset must be a multiple of 4");
        offset = value;
        get_offset();
    }

    c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
        return host.unsafeGetGeneratorImpl()->get_state();
    }

    void set_state(const c10::TensorImpl& state) override {
        struct {
            uint64_t seed, offset;
        } philox;  // What a real GPU saves in a checkpoint.
        if (state.numel() != sizeof philox) {
            return host.unsafeGetGeneratorImpl()->set_state(state);
        }
        at::detail::check_rng_state(state);
        std::memcpy(&philox, state.data(), sizeof philox);
        set_current_seed(philox.seed);
        set_offset(philox.offset);
    }

    Generator* clone_impl() const override {
        auto* copy = new Generator(device_.index());
        copy->host = host.clone();
        copy->offset = offset;
        return copy;
    }
};

inline auto& default_generators = *new std::vector<at::Generator>;

}  // namespace rehearsal
