// Getting a lowered kernel: from the image, from the cache, or else from the compiler.
#include "lowered.h"

#include <cxxabi.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "installation.h"

namespace xpuify::runtime {
namespace {

Argument parse_argument(const Line& line) {
  using Kind = Argument::Kind;
  const std::string_view kind = line.word(1);
  const auto number = [&](size_t index) { return size_t(line.number(index)); };
  if (kind == "pointer") return {Kind::pointer, number(2), number(3), sizeof(void*)};
  if (kind == "bytes") return {Kind::bytes, number(2), number(3), number(4), line.word(5) == "fold"};
  if (kind == "staged") return {Kind::staged, number(2), number(3), number(4)};
  if (kind == "block") return {Kind::block, 0, number(2)};
  if (kind == "variable") return {Kind::variable, 0, 0, 0, false, std::string(line.word(2))};
  if (kind == "shared") return {Kind::shared};
  if (kind == "shared_size") return {Kind::shared_size};
  if (kind == "status") return {Kind::status};
  if (kind == "heap") return {Kind::heap};
  fail(cudaErrorInvalidKernelImage, "cannot supply '" + std::string(line.text) + "'; rebuild with this xpuify");
}

// Nothing, if the file is not whole.
std::optional<Lowered> parse_lowered(std::string_view file) {
  constexpr size_t header_size = 20;
  if (file.size() < header_size || file.substr(0, 8) != "XPUIFYK1") return std::nullopt;
  const std::string_view body = file.substr(header_size);
  const size_t metadata_size = read_at<uint32_t>(file.data(), 12), spirv_size = read_at<uint32_t>(file.data(), 16);
  if (metadata_size + spirv_size != body.size() || read_at<uint32_t>(file.data(), 8) != crc32(body)) {
    return std::nullopt;
  }

  Lowered lowered;
  lowered.spirv = body.substr(metadata_size);
  for (const Line& line : lines_of(body.substr(0, metadata_size))) {
    const std::string_view key = line.word(0);
    if (key == "request") lowered.request = line.rest();
    if (key == "entry") lowered.entry = line.rest();
    if (key == "options") lowered.options = line.rest();
    if (key == "parameter") lowered.parameter_sizes.push_back(line.number(1));
    if (key == "arg") lowered.arguments.push_back(parse_argument(line));
    if (key == "shared") lowered.static_shared = line.number(1);
    if (key == "max_threads") lowered.max_threads = line.number(1);
    if (key == "flat") lowered.flat = line.number(1);
    if (key == "fp64") lowered.needs_fp64 = line.number(1);
    if (key == "specialise") lowered.gains_from_facts = line.number(1);
  }
  return lowered;
}

std::string lowered_path(const Image& image, const std::string& request) {
  return cache_path("kernels/" + std::string(image.id), request);
}

std::string_view kernel_of(std::string_view request) { return request.substr(0, request.find(' ')); }

// A file that needs no disk.
struct MemoryFile {
  explicit MemoryFile(std::string_view bytes = {}) : descriptor(memfd_create("xpuify", MFD_CLOEXEC)) {
    if (descriptor < 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) != ssize_t(bytes.size())) {
      fail(cudaErrorOperatingSystem, std::string("cannot hand a kernel to the compiler: ") + std::strerror(errno));
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor); }

  std::string contents() const {
    std::string bytes(lseek(descriptor, 0, SEEK_END), '\0');
    return pread(descriptor, bytes.data(), bytes.size(), 0) == ssize_t(bytes.size()) ? bytes : "";
  }

  const int descriptor;
};

// The compiler reads the image from stdin and writes to descriptor 3. All that it prints goes to stderr.
std::string compile(const Image& image, const std::string& request) {
  // -P keeps the program's working folder off Python's path.
  std::vector<std::string> command = {python_executable, "-P", "-m", "xpuify.translate.lower", "-", "3"};
  const std::vector<Line> lines = lines_of(request);
  command.insert(command.end(), lines.front().words.begin(), lines.front().words.end());
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const MemoryFile input(image.bytes), output;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.descriptor, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.descriptor, 3);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  pid_t child;
  const int error = posix_spawn(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error) {
    fail(cudaErrorJitCompilerNotFound, "cannot start " + command[0] + " (" + std::strerror(error) +
                                           "), which compiles each kernel at its first " +
                                           "launch. Build the program here, or with --ahead-of-time");
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return output.contents();
}

}  // namespace

std::optional<Lowered> lowered_already(const Image& image, const std::string& request) {
  if (const auto found = image.lowered_ahead_of_time.find(kernel_of(request));
      found != image.lowered_ahead_of_time.end()) {
    return parse_lowered(found->second);
  }
  auto lowered = parse_lowered(read_file(lowered_path(image, request)).value_or(""));
  return lowered && lowered->request == request ? lowered : std::nullopt;
}

Lowered lower(const Image& image, const std::string& request) {
  if (auto lowered = lowered_already(image, request)) return *lowered;

  const std::string file = compile(image, request);
  const auto lowered = parse_lowered(file);
  if (!lowered) fail(cudaErrorInvalidKernelImage, "could not compile the kernel " + readable_name(request));
  write_atomically(lowered_path(image, request), file);
  if (!lowered_already(image, request)) {
    tell("the cache is full, read-only or not private, so each run compiles its kernels; see XPUIFY_CACHE_DIR");
  }
  return *lowered;
}

std::string readable_name(std::string_view request) {
  const std::string mangled(kernel_of(request));
  char* demangled =
      mangled.rfind("_Z", 0) == 0 ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr) : nullptr;
  const std::string name = demangled ? demangled : mangled;
  std::free(demangled);
  return name;
}

}  // namespace xpuify::runtime
