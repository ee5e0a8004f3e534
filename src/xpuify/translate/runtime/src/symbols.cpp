// __device__, __constant__ and __managed__ variables, which the host names by their shadows.
#include "copies.h"
#include "image.h"

namespace xpuify::runtime {
namespace {

struct Symbol {
  Module* module;
  std::string_view name;
  char* managed_storage = nullptr;

  size_t size() const { return module->image().variable(name).size; }
  char* storage() const { return module->image().storage_of(name, current_device()); }

  char* range(size_t offset, size_t count) const {
    require(offset <= size() && count <= size() - offset);
    return storage() + offset;
  }
};

using Symbols = std::unordered_map<const void*, Symbol>;

Symbol& find_symbol(const void* shadow) {
  const auto found = global<Symbols>().find(shadow);
  require(found != global<Symbols>().end(), cudaErrorInvalidSymbol);
  return found->second;
}

Copy copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  return {find_symbol(symbol).range(offset, size), from, size, kind};
}

Copy copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  return {to, find_symbol(symbol).range(offset, size), size, kind};
}

}  // namespace

void forget_variables(const Module& module) {
  erase_where(global<Symbols>(), [&](const auto& entry) { return entry.second.module == &module; });
}

}  // namespace xpuify::runtime

XPUIFY_API void __cudaRegisterVar(Module* module, const void* shadow, const char*, const char* name, int is_extern,
                                  size_t, int, int) {
  const Locked locked;
  if (!is_extern || !global<Symbols>().count(shadow)) global<Symbols>().insert_or_assign(shadow, Symbol{module, name});
}

// The compiler puts this call at every use that host code makes of a managed variable.
XPUIFY_API void* __xpuifyManagedAddress(void* shadow) {
  {
    const Locked locked;
    const auto found = global<Symbols>().find(shadow);
    if (found != global<Symbols>().end() && found->second.managed_storage) return found->second.managed_storage;
  }
  void* storage = nullptr;
  const cudaError_t error = query([&] {
    Symbol& symbol = find_symbol(shadow);
    storage = symbol.managed_storage = symbol.storage();
    global<Symbols>().emplace(storage, symbol);  // The program now names the variable by this address too.
  });
  if (error) {
    tell(std::string("a __managed__ variable has no memory: ") + cudaGetErrorString(error));
    std::abort();
  }
  return storage;
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&] { at(pointer) = find_symbol(symbol).storage(); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api([&] { at(size) = find_symbol(symbol).size(); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return api([&] { run(copy_to_symbol(symbol, from, size, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return api([&] { run(copy_from_symbol(to, symbol, size, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run(copy_to_symbol(symbol, from, size, offset, kind), stream); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return api([&] { run(copy_from_symbol(to, symbol, size, offset, kind), stream); });
}
