// What the compiler's files are made of: little-endian numbers, lines of words, and checksums.
#pragma once

#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "errors.h"

namespace xpuify::runtime {

template <class T> T read_at(const void* bytes, size_t offset = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(bytes) + offset, sizeof value);
  return value;
}

struct Line {
  std::string_view text;
  std::vector<std::string_view> words;

  std::string_view word(size_t index) const { return index < words.size() ? words[index] : std::string_view(); }
  std::string_view rest() const { return text.substr(std::min(text.size(), word(0).size() + 1)); }
  long long number(size_t index) const;
};

std::vector<std::string_view> split(std::string_view text, char separator);  // Without the empty parts.
std::vector<Line> lines_of(std::string_view text);
std::string hexadecimal(std::string_view bytes);
uint32_t crc32(std::string_view bytes);

// cache.cpp. A variable that is not set is empty.
std::string environment(const char* name);

// xpuify's folder: as its own variable says, or else XDG's, or else below the user's home.
std::string user_folder(const char* own_variable, const char* xdg_variable, const char* below_home);

// An entry is named by a hash of `key`, and its folder is made. In a cache that is not private, it has no path.
std::string cache_path(const std::string& folder, std::string_view key);
std::optional<std::string> read_file(const std::string& path);
void write_atomically(const std::string& path, std::string_view bytes);

}  // namespace xpuify::runtime
