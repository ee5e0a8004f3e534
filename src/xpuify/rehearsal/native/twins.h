// A tensor's twin is a CPU tensor over the same memory. Twins let CPU kernels do the device's work with no copy.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>
#include <c10/util/ScopeExit.h>

#include "memory.h"

namespace rehearsal {

using torch::jit::Stack;

inline void run_cpu_kernel(const c10::OperatorHandle& op, Stack* stack) {
    c10::impl::ExcludeDispatchKeyGuard plain(c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                             c10::autocast_dispatch_keyset);
    at::DisableRecordFunctionGuard unprofiled;
    bool previous = std::exchange(standing_in, true);
    auto restore = c10::make_scope_exit([&] { standing_in = previous; });
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

// Replaces each defined tensor in `value`, which may be a list, with `change(tensor)`.
inline void map_tensors(c10::IValue& value, c10::function_ref<at::Tensor(const at::Tensor&)> change) {
    if (value.isTensor() && value.toTensor().defined()) {
        value = change(value.toTensor());
    } else if (value.isList() && std::ranges::any_of(value.toListRef(), &c10::IValue::isTensor)) {
        // Not by the list's type: isOptionalTensorList is false for those that TorchScript makes.
        auto list = value.toList().copy();
        for (size_t index = 0; index < list.size(); index++) {
            c10::IValue element = list.get(index);
            map_tensors(element, change);
            list.set(index, std::move(element));
        }
        value = std::move(list);
    }
}

inline c10::DataPtr borrow(const c10::Storage& storage) {
    auto give_back = [](void* owner) { delete static_cast<c10::Storage*>(owner); };
    return {storage.mutable_data(), new c10::Storage(storage), give_back, c10::kCPU};
}

inline c10::Storage twin_storage(const c10::Storage& storage) {
    return {c10::Storage::use_byte_size_t(), storage.nbytes(), borrow(storage), &host_allocator, storage.resizable()};
}

inline void copy_shape(const at::Tensor& from, const at::Tensor& to) {
    to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
}

inline at::Tensor twin_over(c10::Storage storage, const at::Tensor& tensor) {
    auto twin = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU),
                                                         tensor.dtype());
    copy_shape(tensor, twin);
    twin._set_conj(tensor.is_conj());
    twin._set_neg(tensor.is_neg());
    if (tensor.unsafeGetTensorImpl()->is_wrapped_number()) {
        twin.unsafeGetTensorImpl()->set_wrapped_number(true);
    }
    return twin;
}

inline at::Tensor twin_of(const at::Tensor& tensor) { return twin_over(twin_storage(tensor.storage()), tensor); }

// The twins of one call's arguments. Arguments that are one tensor, or share memory, stay so.
class Twins {
public:
    at::Tensor to_host(const at::Tensor& tensor, bool written) {
        for (Pair& pair : pairs) {
            if (pair.device.is_same(tensor)) {
                pair.written |= written;
                return pair.host;
            }
        }
        const Pair* alias = find(&Pair::device, tensor.storage());
        auto twin = twin_over(alias ? alias->host.storage() : twin_storage(tensor.storage()), tensor);
        pairs.push_back({tensor, twin, written});
        return twin;
    }

    // Passes on what the kernel did to the arguments that it resized.
    void write_back() const {
        for (const auto& [device, host, written] : pairs) {
            if (!written) {
                continue;
            }
            auto* storage = host.storage().unsafeGetStorageImpl();
            if (storage->data() != device.storage().data()) {
                check_room(storage->nbytes(), device.get_device());
                auto& memory = storage->_mutable_data_ptr_no_checks();
                device.storage().set_data_ptr_noswap(claim(std::move(memory), storage->nbytes(), device.get_device()));
                device.storage().set_nbytes(storage->nbytes());
                storage->set_data_ptr_noswap(borrow(device.storage()));
            }
            if (host.sizes() != device.sizes() || host.strides() != device.strides()) {
                copy_shape(host, device);
            }
            device._set_conj(host.is_conj());
        }
    }

    // A kernel's result as a tensor of the current device: an argument, a view of one, or new.
    at::Tensor to_device(const at::Tensor& result) const {
        for (const Pair& pair : pairs) {
            if (pair.host.is_same(result)) {
                return pair.device;
            }
        }
        const Pair* alias = find(&Pair::host, result.storage());
        if (!alias && !result.storage().device().is_xpu()) {
            auto* storage = result.storage().unsafeGetStorageImpl();
            check_room(storage->data() ? storage->nbytes() : 0, current_device);
            auto& memory = storage->_mutable_data_ptr_no_checks();
            storage->set_data_ptr_noswap(claim(std::move(memory), storage->nbytes(), current_device));
            storage->set_allocator(&device_allocator);
        }
        auto* impl = result.unsafeGetTensorImpl();
        impl->set_storage_keep_dtype(alias ? alias->device.storage() : result.storage());
        impl->_change_backend_component_keys(impl->device());
        return result;
    }

    bool has(const at::Tensor& twin) const {
        return std::ranges::any_of(pairs, [&](const Pair& pair) { return pair.host.is_same(twin); });
    }

    struct Pair {
        at::Tensor device, host;
        bool written;
    };

    c10::SmallVector<Pair, 6> pairs;

private:
    const Pair* find(at::Tensor Pair::* side, const c10::Storage& storage) const {
        auto found =
            std::ranges::find_if(pairs, [&](auto& pair) { return (pair.*side).storage().is_alias_of(storage); });
        return found == pairs.end() ? nullptr : found;
    }
};

}  // namespace rehearsal
