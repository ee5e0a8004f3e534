#include "tunings.h"

#include <unistd.h>

#include <fstream>

#include "profile.h"

namespace xpuify::runtime {
namespace {

struct Store {
  Store();

  std::string text;
  std::multimap<std::string_view, Tuning> by_kernel;
};

Store::Store() {
  if (profiling() || environment("XPUIFY_TUNED") == "0") return;
  const std::string path = user_folder("XPUIFY_DATA_DIR", "XDG_DATA_HOME", ".local/share") + "/tunings-1.tsv";
  auto file = read_file(path);
  if (!file) return;
  text = std::move(*file);
  const std::string_view rows = std::string_view(text).substr(text.find('\n') + 1);
  const std::string header = "xpuify-tunings 1 " + std::to_string(crc32(rows)) + '\n';
  if (text.compare(0, header.size(), header) != 0) {
    tell(path + " is damaged or of another format, so it is set aside. `xpuify tune` starts a new one");
    return;
  }
  for (const std::string_view row : split(rows, '\n')) {
    auto cells = split(row, '\t');
    std::replace(cells.begin(), cells.end(), std::string_view("-"), std::string_view());
    if (cells.size() != 10 || cells[0] != "kernel") continue;
    by_kernel.emplace(
        cells[3], Tuning{cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7], cells[8], cells[9]});
  }
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

std::string software_of(const Device& device, const Image& image) {
  return "driver " + device.hardware.get_info<sycl::info::device::driver_version>() + ", build " +
         std::string(image.id.substr(0, 8));
}

std::string code_of(const Image& image) { return std::to_string(crc32(image.blobs)); }

std::string shape_of(const Launch& launch) {
  const uint64_t most = 1ull << std::min(63, 2 * size_class(launch)), least = most / 4 + 1;
  const std::string blocks = most == 1 ? "1 block" : std::to_string(least) + " to " + std::to_string(most) + " blocks";
  return blocks + " of " + text_of(launch.block);
}

bool has_tunings(std::string_view kernel) { return global<Store>().by_kernel.count(kernel); }

const Tuning* find_tuning(const Device& device, const Image& image, std::string_view kernel, const Launch& launch) {
  const std::string software = software_of(device, image), code = code_of(image), shape = shape_of(launch);
  bool stale = false;
  for (auto [entry, end] = global<Store>().by_kernel.equal_range(kernel); entry != end; ++entry) {
    const Tuning& tuning = entry->second;
    if (tuning.device != device.properties.name || tuning.code != code || tuning.shape != shape) continue;
    if (tuning.software == software) return &tuning;
    stale |= !tuning.choice.empty() || !tuning.facts.empty();
  }
  if (stale) {
    tell("the kernel " + readable_name(kernel) + " was tuned with another driver or xpuify, so that is set aside. " +
         "Run `xpuify tune` again");
  }
  return nullptr;
}

// The variable holds the journal's name and its path, as run/ledger/journal.py sets it.
void note_in_ledger(const Tuning& tuning) {
  const std::string journal = environment("XPUIFY_JOURNAL");
  const auto words = split(journal, ' ');
  if (words.size() != 2) return;
  const std::string path(words[1]);
  char target[256] = {};
  if (readlink(path.c_str(), target, sizeof target - 1) < 0) return;
  if (std::string_view(target).find(words[0]) == std::string_view::npos) return;

  const std::string_view choice = tuning.facts.empty() ? tuning.choice : tuning.specialised_choice;
  const std::string detail = "runs with " + std::string(choice) + ", for " + std::string(tuning.shape);
  std::ofstream(path, std::ios::app) << "[[\"tuned\", " + json_string(readable_name(tuning.name)) + ", " +
                                            json_string(detail) + ", \"\", 0], 0]\n";
}

}  // namespace xpuify::runtime
