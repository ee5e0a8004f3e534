// The runtime's side of the user's cache, which xpuify/cache also serves.
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "formats.h"

namespace xpuify::runtime {
namespace {

// FNV-1a, 128 bits wide.
std::string digest(std::string_view bytes) {
  using Wide = unsigned __int128;
  constexpr Wide prime = Wide(1) << 88 | 0x13b;
  Wide hash = Wide(0x6c62272e07bb0142) << 64 | 0x62b821756295c58d;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * prime;
  return hexadecimal({reinterpret_cast<const char*>(&hash), sizeof hash});
}

bool others_can_write_in(const std::string& folder) {
  struct stat about;
  return !stat(folder.c_str(), &about) && ((about.st_uid != geteuid() && about.st_uid != 0) || about.st_mode & S_IWOTH);
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string user_folder(const char* own_variable, const char* xdg_variable, const char* below_home) {
  if (const std::string chosen = environment(own_variable); !chosen.empty()) return chosen;
  if (const std::string parent = environment(xdg_variable); !parent.empty()) return parent + "/xpuify";
  const std::string home = environment("HOME");
  const passwd* user = home.empty() ? getpwuid(getuid()) : nullptr;
  return (user ? user->pw_dir : home) + '/' + below_home + "/xpuify";
}

std::string cache_path(const std::string& folder, std::string_view key) {
  const std::string root = user_folder("XPUIFY_CACHE_DIR", "XDG_CACHE_HOME", ".cache");
  if (others_can_write_in(root)) return "";
  const std::string path = root + "/" + folder + "/" + digest(key);
  for (size_t slash = path.find('/', 1); slash != path.npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0700);  // Private, because it holds code that will be loaded.
  }
  return path;
}

std::optional<std::string> read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  return std::string(std::istreambuf_iterator<char>(file), {});
}

// A failure costs only time, since the entry is made again.
void write_atomically(const std::string& path, std::string_view bytes) {
  if (path.empty()) return;
  std::string draft = path + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  for (ssize_t written; (written = write(file, bytes.data(), bytes.size())) > 0;) bytes.remove_prefix(written);
  if (close(file) != 0 || !bytes.empty() || std::rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
}

}  // namespace xpuify::runtime
