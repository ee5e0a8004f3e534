// Registers the rehearsal device with torch as its XPU back end. One translation unit, since torch's headers are
// most of the time that a build takes.

#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/detail/XPUHooksInterface.h>
#include <pthread.h>

#include "operators.h"

namespace rehearsal {

// The device of memory that an extension got from cudaMalloc, or -1. On a card, torch's context would know it.
int (*device_of_extensions)(const void* pointer) = [](const void*) { return -1; };

struct Hooks final : at::XPUHooksInterface {
    void init() const override {}
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasXPU() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    std::string showConfig() const override { return "  - XPU: xpuify's rehearsal device, which runs on the CPU\n"; }

    c10::DeviceIndex deviceCount() const override { return card.devices; }
    c10::DeviceIndex getNumGPUs() const override { return card.devices; }
    c10::DeviceIndex getCurrentDevice() const override { return rehearsal::current_device; }
    c10::DeviceIndex current_device() const override { return rehearsal::current_device; }
    int32_t getGlobalIdxFromDevice(const c10::Device& device) const override { return resolve(device.index()); }
    void deviceSynchronize(c10::DeviceIndex index) const override { Guard().synchronizeDevice(index); }

    const at::Generator& getDefaultGenerator(c10::DeviceIndex index) const override {
        return default_generators[resolve(index)];
    }

    at::Generator getNewGenerator(c10::DeviceIndex index) const override {
        return at::make_generator<Generator>(resolve(index));
    }

    c10::Allocator* getPinnedMemoryAllocator() const override {
        static auto* allocator = new PinnedAllocator;
        return allocator;
    }

    bool isPinnedPtr(const void* pointer) const override {
        Lock lock(bookkeeping);
        Block* block = block_around(pointer);
        return block && block->device == PINNED;
    }

    c10::Device getDeviceFromPtr(void* pointer) const override {
        if (Lock lock(bookkeeping); Block* block = block_around(pointer)) {
            TORCH_CHECK(block->device != PINNED, "ptr is not a device type pointer.");
            return {XPU, block->device};
        }
        const c10::DeviceIndex device = device_of_extensions(pointer);
        TORCH_CHECK(device >= 0, "ptr is not a device type pointer.");
        return {XPU, device};
    }
};

// torch makes each hooks object once, possibly before we are loaded, and has no way to swap it. They hold no data,
// so another can be constructed in its place.
template <class Replacement, class Interface>
void replace_hooks(const Interface& hooks) {
    static_assert(sizeof(Replacement) == sizeof(Interface));
    new (const_cast<Interface*>(&hooks)) Replacement;
}

void register_kernel(const c10::OperatorName& name, c10::DispatchKey key, c10::KernelFunction kernel) {
    static auto& registrations = *new std::vector<c10::RegistrationHandleRAII>;
    registrations.push_back(
        c10::Dispatcher::singleton().registerImpl(name, key, std::move(kernel), {}, nullptr, "xpuify's rehearsal"));
}

// Implements an operator that shim.py defines.
template <c10::KernelFunction::BoxedKernelFunction* function>
void implement(const std::string& name) {
    register_kernel({"xpuify_rehearsal::" + name, ""}, c10::DispatchKey::CompositeExplicitAutograd,
                    c10::KernelFunction::makeFromBoxedFunction<function>());
}

// host(Tensor) -> Tensor
void host(const c10::OperatorHandle&, Stack* stack) { stack->back() = twin_of(stack->back().toTensor()); }

// launch(str name, Tensor[] read, Tensor[] written) -> ()
void launch(const c10::OperatorHandle&, Stack* stack) {
    static auto& names = *new std::unordered_set<std::string>;
    auto written = torch::jit::pop(*stack).toTensorVector();
    auto read = torch::jit::pop(*stack).toTensorVector();
    std::unique_lock lock(bookkeeping);
    const char* name = names.insert(torch::jit::pop(*stack).toStringRef()).first->c_str();
    lock.unlock();

    Launch launch(name, (written.empty() ? read : written).front().get_device());
    std::ranges::for_each(read, [&](const auto& tensor) { launch.touch(tensor, false); });
    std::ranges::for_each(written, [&](const auto& tensor) { launch.touch(tensor, true); });
}

// capture_call(int call, Tensor[] tensors) -> ()
void capture_call(const c10::OperatorHandle&, Stack* stack) {
    for (const auto& tensor : torch::jit::pop(*stack).toTensorVector()) {
        capture->will_write(twin_of(tensor));
    }
    auto op = c10::Dispatcher::singleton().findSchemaOrThrow("xpuify_rehearsal::replay_call", "");
    capture->nodes.push_back(Graph::Node{op, {torch::jit::pop(*stack)}, {}});
}

// replay(int graph) -> ()
void replay(const c10::OperatorHandle&, Stack* stack) {
    const auto& graph = *reinterpret_cast<Graph*>(torch::jit::pop(*stack).toInt());
    OnDevice guard(graph.lane.first);
    Launch launch("XPUGraph.replay", current_device);
    TORCH_CHECK(!launch.graph, "The rehearsal device cannot replay one XPU graph while it captures another.");
    graph.replay();
    for (const auto& [twin, written] : graph.touched) {
        launch.touch(twin, written);
    }
}

// default_generator(int device) -> Generator
void default_generator(const c10::OperatorHandle&, Stack* stack) {
    stack->back() = default_generators.at(stack->back().toInt());
}

EXPORTED void rehearsal_start(int devices, size_t memory, size_t largest_allocation, bool fp64) {
    card = {devices, memory, largest_allocation, fp64};
    for (int index = 0; index < devices; index++) {
        default_generators.push_back(at::make_generator<Generator>(index));
    }
    c10::impl::DeviceGuardImplRegistrar(XPU, new Guard);
    c10::SetAllocator(XPU, &device_allocator);
    c10::SetCPUAllocator(&host_allocator, 1);
    replace_hooks<Hooks>(at::detail::getXPUHooks());
    // torch allows one kind of accelerator in a process, so a CUDA build must pass for a CPU build.
    replace_hooks<at::CUDAHooksInterface>(at::detail::getCUDAHooks());
    pthread_atfork([] { bookkeeping.lock(); }, [] { bookkeeping.unlock(); }, [] { bookkeeping.unlock(); });

    implement<host>("host");
    implement<launch>("launch");
    implement<capture_call>("capture_call");
    implement<replay>("replay");
    implement<default_generator>("default_generator");
}

EXPORTED void rehearsal_serve(const char* name, const char* overload, int traits) {
    if (auto op = c10::Dispatcher::singleton().findSchema({name, overload})) {
        auto kernel = c10::KernelFunction::makeFromBoxedFunctor(std::make_unique<Kernel>(*op, traits));
        register_kernel(op->operator_name(), c10::DispatchKey::XPU, std::move(kernel));
    }
}

// For the CUDA runtime, which copies a kernel's memory for `xpuify tune`.
EXPORTED const char* rehearsal_allocation_around(const void* pointer, size_t* size) {
    Lock lock(bookkeeping);
    const Block* block = block_around(pointer);
    *size = block ? block->size : 0;
    return block ? static_cast<const char*>(block->memory->get()) : nullptr;
}

EXPORTED void rehearsal_join_extensions(decltype(device_of_extensions) device_of) { device_of_extensions = device_of; }

EXPORTED void rehearsal_mark_bad_fork() { in_bad_fork = true; }

EXPORTED int rehearsal_current_device() { return current_device; }

EXPORTED void rehearsal_set_device(int index) { current_device = index; }

}  // namespace rehearsal
