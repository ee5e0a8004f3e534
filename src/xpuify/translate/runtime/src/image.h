// The device code that `xpuify cc` embeds in an object file, with the variables that it defines.
#pragma once

#include <map>

#include "devices.h"
#include "formats.h"

namespace xpuify::runtime {

struct Variable {
  // Where the variable's first value points into another variable.
  struct Address {
    size_t offset;
    std::string_view target;
    ptrdiff_t addend;
  };

  size_t size = 0, alignment = 1;
  bool managed = false;
  std::string_view first_bytes;
  std::vector<Address> addresses;

  // By device and by how often that has been reset. A managed variable has one for all.
  std::map<std::pair<int, unsigned>, char*> storage;
};

// Its texts are views of the program's own data.
struct Image {
  explicit Image(const char* start);

  Variable& variable(std::string_view name);

  // Made and given its first value on first use.
  char* storage_of(std::string_view name, Device& device);

  std::string_view bytes, blobs, id;
  int architecture = 80;
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, std::string_view> lowered_ahead_of_time;
};

// One image as the program registered it. Most are never used, so it is read only on demand.
struct Module {
  const char* start;
  std::optional<Image> read = std::nullopt;

  Image& image() { return read ? *read : read.emplace(start); }
};

// symbols.cpp
void forget_variables(const Module& module);

}  // namespace xpuify::runtime
