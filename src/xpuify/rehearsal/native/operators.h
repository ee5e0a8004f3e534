// The one kernel that serves every operator: check what a card would check, then run the CPU's kernel on twins.
#pragma once

#include "order.h"
#include "random.h"

namespace rehearsal {

// Mirrors `Trait` in operators.py, which says what each means and which operators have it.
enum Trait {
    METADATA = 1,
    ALLOCATES = 2,
    COPIES = 4,
    HOST_INDICES = 8,
    WAITS = 16,
    FALLS_BACK = 32,
    FALLS_BACK_UNBATCHED = 64,
    UPDATES_STATISTICS = 128,
};

class Kernel final : public c10::OperatorKernel {
public:
    Kernel(const c10::OperatorHandle& op, int traits)
        : name(strdup(op.schema().name().c_str())), profiled_name(op.schema().name() + " [rehearsal]"), traits(traits) {
        for (const auto& argument : op.schema().arguments()) {
            parameters.push_back({
                .written = argument.alias_info() && argument.alias_info()->isWrite(),
                .may_be_on_host = (traits & COPIES) || ((traits & HOST_INDICES) && argument.name() == "indices"),
                .written_in_training = (traits & UPDATES_STATISTICS) && argument.name().starts_with("running_"),
                .is_generator = argument.name() == "generator",
            });
        }
        for (const auto& result : op.schema().returns()) {
            if (result.alias_info() && !result.alias_info()->isWrite()) {
                this->traits |= METADATA;  // A view.
            }
        }
    }

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, Stack* stack) const {
        TORCH_CHECK(!in_bad_fork, "Cannot re-initialize XPU in forked subprocess. To use XPU with multiprocessing, ",
                    "you must use the 'spawn' start method");
        auto arguments = std::span(*stack).last(parameters.size());
        OnDevice guard(device_of(arguments));
        if (traits & METADATA) {
            return op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
        }

        Call call;
        call.falls_back = (traits & FALLS_BACK) || ((traits & FALLS_BACK_UNBATCHED) && is_one_matrix(arguments[0]));
        call.waits = (traits & WAITS) || call.falls_back;
        call.training =
            (traits & UPDATES_STATISTICS) && arguments[*op.schema().argumentIndexWithName("training")].toBool();
        for (size_t index = 0; index < arguments.size(); index++) {
            move_to_host(call, arguments[index], index, op);
        }
        if (traits & COPIES) {
            call.waits = call.uses_host && !arguments.back().toBool();  // non_blocking
        }
        if (traits & ALLOCATES) {
            run_cpu_kernel(op, stack);
            stack->back() = call.twins.to_device(stack->back().toTensor());
            return;
        }
        launch(call, op, stack);
    }

private:
    struct Parameter {
        bool written, may_be_on_host, written_in_training, is_generator;
    };

    struct Call {
        Twins twins;
        bool uses_host = false, waits = false, falls_back = false, training = false;
        std::optional<c10::DeviceIndex> peer;  // The other device of a copy.
    };

    static bool is_one_matrix(const c10::IValue& argument) {
        const auto& tensor = argument.toTensor();
        return tensor.dim() >= 2 && tensor.numel() > 0 && tensor.numel() == tensor.size(-1) * tensor.size(-2);
    }

    c10::DeviceIndex device_of(std::span<c10::IValue> arguments) const {
        for (const auto& argument : arguments) {
            if (argument.isDevice() && argument.toDevice().is_xpu()) {
                return argument.toDevice().index();
            }
            for (const auto& value : argument.isList() ? argument.toListRef() : c10::ArrayRef(argument)) {
                if (value.isTensor() && value.toTensor().defined() && value.toTensor().is_xpu()) {
                    return value.toTensor().get_device();
                }
            }
        }
        return current_device;
    }

    void move_to_host(Call& call, c10::IValue& argument, size_t index, const c10::OperatorHandle& op) const {
        const Parameter& parameter = parameters[index];
        if (argument.isDevice()) {
            argument = c10::Device(c10::kCPU);
        } else if (parameter.is_generator) {
            auto generator = argument.isNone() ? default_generators[current_device] : argument.toGenerator();
            argument = at::check_generator<Generator>(generator)->for_one_operator();
        }
        map_tensors(argument, [&](const at::Tensor& tensor) {
            bool is_scalar = tensor.dim() == 0 && !parameter.written;
            bool belongs = tensor.is_xpu() ? tensor.get_device() == current_device || (traits & COPIES)
                                           : tensor.is_cpu() && (is_scalar || parameter.may_be_on_host);
            TORCH_CHECK(belongs, "Expected all tensors to be on the same device, but found at least two devices, xpu:",
                        int{current_device}, " and ", tensor.device(), "! (when checking argument ",
                        op.schema().arguments()[index].name(), " of ", name, ")");
            if (!tensor.is_xpu()) {
                call.uses_host = true;
                return tensor;
            }
            if (tensor.get_device() != current_device) {
                call.peer = tensor.get_device();
            }
            // The host must count a mask's elements to size the result.
            call.waits |= (traits & HOST_INDICES) && parameter.may_be_on_host && tensor.itemsize() == 1;
            return call.twins.to_host(tensor, parameter.written || (parameter.written_in_training && call.training));
        });
    }

    void launch(Call& call, const c10::OperatorHandle& op, Stack* stack) const {
        if (call.waits) {
            refuse_in_capture(name);
        }
        // A copy between devices runs on the source's stream, fenced against the destination's.
        Lane lane = current_lane(current_device);
        if (call.peer) {
            stream_waits_for(current_lane(*call.peer), lane);
        }
        Launch launch(name, call.peer.value_or(current_device));
        if (call.falls_back) {
            call_python("xpuify_rehearsal::fell_back", {name});
        }
        for (const auto& pair : call.twins.pairs) {
            check_dtype(call, pair.device);
        }
        auto node = launch.graph ? std::optional(prepare_node(*launch.graph, call, op, *stack)) : std::nullopt;
        {
            RECORD_FUNCTION(profiled_name, c10::ArrayRef<const c10::IValue>{});
            run_cpu_kernel(op, stack);
        }

        call.twins.write_back();
        for (const auto& pair : call.twins.pairs) {
            launch.touch(pair.device, pair.written);
        }
        for (auto& value : std::span(*stack).last(op.schema().returns().size())) {
            map_tensors(value, [&](const at::Tensor& result) {
                auto tensor = move_to_device(call, launch, result);
                if (node) {
                    node->results.push_back(twin_of(tensor));
                }
                return tensor;
            });
        }
        if (node) {
            launch.graph->nodes.push_back(*std::move(node));
        }
        if (call.peer) {
            stream_waits_for(lane, launch.lane);
        }
        if (call.waits) {
            host_waits_for(lane);
        }
    }

    at::Tensor move_to_device(const Call& call, Launch& launch, const at::Tensor& result) const {
        if (call.twins.has(result)) {
            return call.twins.to_device(result);
        }
        if (traits & COPIES) {
            return result;  // The destination, which is on the CPU.
        }
        auto tensor = call.twins.to_device(result);
        check_dtype(call, tensor);
        launch.touch(tensor, true);
        if (launch.graph) {
            launch.graph->made(twin_of(tensor));
        }
        return tensor;
    }

    Graph::Node prepare_node(Graph& graph, const Call& call, const c10::OperatorHandle& op, const Stack& stack) const {
        Stack arguments(stack.end() - parameters.size(), stack.end());
        for (auto& argument : arguments) {
            // A CPU scalar reaches a kernel by value, so later changes to it are lost on a replay.
            map_tensors(argument, [&](const at::Tensor& tensor) {
                bool by_value =
                    !call.twins.has(tensor) && !(traits & COPIES) && !tensor.unsafeGetTensorImpl()->is_wrapped_number();
                return by_value ? tensor.detach().clone() : tensor;
            });
        }
        for (const auto& pair : call.twins.pairs) {
            if (pair.written) {
                graph.will_write(pair.host);
            }
        }
        return {op, std::move(arguments), {}};
    }

    // Transfers and plain copies only move bytes, so they need no fp64 from the card.
    bool runs_device_code(const Call& call) const {
        const auto& pairs = call.twins.pairs;
        if (traits & COPIES) {
            return pairs.front().device.dtype() != pairs.back().device.dtype();
        }
        return !call.falls_back && std::string_view(name) != "aten::_local_scalar_dense";
    }

    void check_dtype(const Call& call, const at::Tensor& tensor) const {
        bool is_fp64 = c10::toRealValueType(tensor.scalar_type()) == at::kDouble;
        TORCH_CHECK(card.fp64 || !is_fp64 || !runs_device_code(call),
                    "Required aspect fp64 is not supported on the device (in ", name,
                    "). This card has no float64: use float32, or do this step on the CPU.");
    }

    const char* name;  // Outlives the kernel, in the record of accesses.
    std::string profiled_name;
    int traits;
    std::vector<Parameter> parameters;
};

}  // namespace rehearsal
