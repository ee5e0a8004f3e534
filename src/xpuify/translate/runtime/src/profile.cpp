#include "profile.h"

#include <unistd.h>

#include <deque>
#include <sstream>

#include "drivers.h"
#include "tunings.h"

namespace xpuify::runtime {
namespace {

// Half of the room is kept for kernels that have shown themselves to be busy.
constexpr size_t room_for_samples = size_t(4) << 30;
constexpr double busy_share = 0.02;

// The launches of one kernel in one shape class.
struct Tally {
  std::string file, description, why_no_sample;
  Lowered base;
  std::optional<Facts> common;
  uint64_t launches = 0, nanoseconds = 0, first_nanoseconds = 0, next_sampled = 1;
  size_t sample_size = 0;
  bool specialised = false;
};

struct TimedLaunch {
  Tally* tally;
  std::string sample;  // Filled by the stream, ahead of the kernel.
  sycl::event start, end;
};

struct Profile {
  Profile();

  const std::string folder = environment("XPUIFY_PROFILE") + '/';
  const std::string process = std::to_string(getpid()) + '-' + std::to_string(time(nullptr));
  std::map<std::tuple<int, std::string, std::string, std::string>, Tally> tallies;
  std::deque<TimedLaunch> running;
  uint64_t nanoseconds = 0;
  size_t sampled_bytes = 0;
  time_t saved = 0;
};

void save(Profile& profile) {
  std::ostringstream text;
  for (const auto& [key, tally] : profile.tallies) {
    text << tally.description << "facts" << tally.common->text() << "\nspecialised " << tally.specialised
         << "\nlaunches " << tally.launches << "\nnanoseconds " << tally.nanoseconds << "\nfirst "
         << tally.first_nanoseconds << "\nproblem " << tally.why_no_sample << "\n\n";
  }
  write_atomically(profile.folder + profile.process + ".kernels", text.str());
  profile.saved = time(nullptr);
}

// Saves once a second, since a program may be stopped by a signal.
void collect(Profile& profile, bool wait) {
  using sycl::info::event_profiling::command_end;
  for (; !profile.running.empty(); profile.running.pop_front()) {
    auto& [tally, sample, start, end] = profile.running.front();
    if (wait) end.wait();
    const auto status = end.get_info<sycl::info::event::command_execution_status>();
    if (status != sycl::info::event_command_status::complete) break;
    const int64_t took = end.get_profiling_info<command_end>() - start.get_profiling_info<command_end>();
    const uint64_t nanoseconds = std::max<int64_t>(took, 1);
    if (!tally->nanoseconds) tally->first_nanoseconds = nanoseconds;
    tally->nanoseconds += nanoseconds;
    profile.nanoseconds += nanoseconds;
    if (sample.empty()) continue;
    write_atomically(profile.folder + tally->file, sample);
    profile.saved = 0;
  }
  if (wait || profile.saved != time(nullptr)) save(profile);
}

// Handlers run in reverse order, so this one runs while the devices are still there.
Profile::Profile() {
  std::atexit([] { query([] { collect(global<Profile>(), true); }); });
}

Tally& tally_of(Profile& profile, const Lowered& base, const Image& image, const Device& device, const Launch& launch) {
  Tally& tally = profile.tallies[{device.index, std::string(image.id), base.request, shape_of(launch)}];
  if (tally.common) return tally;
  tally.file = profile.process + '-' + std::to_string(profile.tallies.size()) + ".sample";
  tally.common.emplace(tally.base = base, launch);
  const std::string image_file = std::string(image.id) + ".image";
  if (access((profile.folder + image_file).c_str(), F_OK)) write_atomically(profile.folder + image_file, image.bytes);

  const sycl::device& hardware = device.hardware;
  const bool identified = hardware.is_gpu() && hardware.has(sycl::aspect::ext_intel_device_id);
  std::ostringstream text;
  text << "request " << base.request << "\nimage " << image_file << "\nsample " << tally.file << "\ndevice "
       << device.properties.name << "\nsoftware " << software_of(device, image) << "\ncode " << code_of(image)
       << "\nshape " << shape_of(launch) << "\nblock " << text_of(launch.block) << "\npci_id "
       << (identified ? hardware.get_info<sycl::ext::intel::info::device::device_id>() : 0) << "\nwidths";
  for (const size_t width : hardware.get_info<sycl::info::device::sub_group_sizes>()) text << ' ' << width;
  tally.description = text.str() + '\n';
  return tally;
}

// The whole of the allocation that holds the address, whether ours or a host's. It is empty if there is none.
std::string_view allocation_around(const Device& device, const char* pointer) {
  if (const Allocation* found = allocation_at(pointer)) return {found->start, found->size};
  if (device.hardware.is_gpu()) return allocation_in_level_zero(device, pointer);
  using Find = const char*(const void* pointer, size_t* size);
  static const auto in_rehearsal = reinterpret_cast<Find*>(dlsym(RTLD_DEFAULT, "rehearsal_allocation_around"));
  size_t size = 0;
  const char* start = in_rehearsal ? in_rehearsal(pointer, &size) : nullptr;
  return {start, size};
}

// Lines that describe the launch, an empty line, and then each buffer's bytes. Returns why there is none, if so.
std::string take_sample(Profile& profile, TimedLaunch& timed, Image& image, Stream& stream, const Launch& launch) {
  Tally& tally = *timed.tally;
  std::map<const char*, size_t> buffers;
  std::ostringstream text;
  text << "grid " << text_of(launch.grid) << "\nshared " << launch.shared << '\n';
  for (size_t i = 0; i < tally.base.parameter_sizes.size(); ++i) {
    const std::string_view value(static_cast<const char*>(launch.parameters[i]), tally.base.parameter_sizes[i]);
    text << "parameter " << hexadecimal(value) << '\n';
  }
  for (const Argument& argument : tally.base.arguments) {
    if (argument.kind == Argument::Kind::variable) {
      const char* storage = image.storage_of(argument.variable, stream.device);
      buffers[storage] = image.variable(argument.variable).size;
      text << "variable " << argument.variable << ' ' << uintptr_t(storage) << '\n';
    }
    if (argument.kind != Argument::Kind::pointer) continue;
    const char* pointer = read_at<const char*>(argument.in(launch.parameters));
    if (!pointer) continue;
    if (attributes_of(pointer).type == cudaMemoryTypeHost) return "host";
    std::string_view whole = allocation_around(stream.device, pointer);
    if (whole.empty()) whole = allocation_around(stream.device, pointer - 1);  // It may be an array's end.
    if (whole.empty()) return "unknown";
    buffers[whole.data()] = whole.size();
    text << "pointer " << argument.parameter << ' ' << argument.offset << ' ' << uintptr_t(whole.data()) << '\n';
  }

  size_t size = 0;
  for (const auto& [start, length] : buffers) {
    text << "buffer " << uintptr_t(start) << ' ' << length << '\n';
    size += length;
  }
  const bool busy = tally.nanoseconds > busy_share * profile.nanoseconds;
  if (profile.sampled_bytes - tally.sample_size + size > room_for_samples / (busy ? 1 : 2)) return "large";
  const std::string header = text.str() + '\n';
  try {
    timed.sample.resize(header.size() + size);
  } catch (const std::bad_alloc&) {
    return "large";
  }
  profile.sampled_bytes += size - std::exchange(tally.sample_size, size);
  char* next = std::copy(header.begin(), header.end(), timed.sample.data());
  for (const auto& [start, length] : buffers) stream.queue.memcpy(std::exchange(next, next + length), start, length);
  return "";
}

}  // namespace

void enqueue_profiled(Specialiser& variants, Image& image, Stream& stream, const Launch& launch) {
  Variant& variant = variants.choose(image, stream.device, launch);
  // A host that is recording a graph would replay the copies, and its events have no times.
  if (stream.captured_by_host()) return variant.enqueue(image, stream, launch);

  Profile& profile = global<Profile>();
  Tally& tally = tally_of(profile, variants.base(), image, stream.device, launch);
  tally.common->keep_those_of(launch);
  tally.specialised = variants.has_specialised();
  TimedLaunch& timed = profile.running.emplace_back(TimedLaunch{&tally});

  // A first launch often sees only zeroes, so later ones replace it, ever more rarely.
  if (++tally.launches == tally.next_sampled) {
    tally.why_no_sample = take_sample(profile, timed, image, stream, launch);
    tally.next_sampled *= tally.why_no_sample.empty() ? 8 : 2;
  }
  timed.end = timed.start = stream.stamp();
  variant.enqueue(image, stream, launch);
  timed.end = stream.stamp();
  if (synchronous()) timed.end.wait();
  collect(profile, false);
}

}  // namespace xpuify::runtime
