// printf, assert and trap. They leave records in a buffer, which the runtime formats when it next synchronises.
#include "library.h"

namespace {

struct Status {
  u32 error, used, capacity, tickets;
  u8 records[];
};

enum Stream : u32 { standard_output = 1, standard_error = 2 };
enum Error : u32 { assertion_failed = 710, launch_failed = 719 };

// Counts bytes, and stores them as well once it has somewhere to put them.
struct Record {
  u8 GLOBAL* place = nullptr;
  u32 size = 0;

  void put(const char* bytes, u32 count) {
#pragma nounroll
    for (u32 index = 0; place && index < count; ++index) place[size + index] = bytes[index];
    size += count;
  }

  void put_text(const char* text) {
    u32 length = 0;
    while (text[length]) ++length;
    put(text, length + 1);
  }
};

}  // namespace

extern "C" Status GLOBAL __xpuify_status;

static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static bool is_long_modifier(char c) { return c == 'l' || c == 'z' || c == 'j' || c == 't' || c == 'L'; }
static bool is_float_conversion(char c) { return (c | 32) == 'a' || ((c | 32) >= 'e' && (c | 32) <= 'g'); }

// Copies the arguments that `format` names, each of which is at the next multiple of its size. Returns how many.
static int put_arguments(Record& record, const char* format, const char* arguments) {
  int count = 0;
  u32 offset = 0;
  for (bool inside = false, is_long = false; const char c = *format; ++format) {
    if (c == '%') {
      inside = !inside, is_long = false;
    } else if (inside && is_long_modifier(c)) {
      is_long = true;
    } else if (inside && (c == '*' || (is_letter(c) && c != 'h'))) {
      const u32 size = is_long || is_float_conversion(c) || c == 's' || c == 'p' ? 8 : 4;
      offset = (offset + size - 1) & -size;
      if (c == 's') {
        const char* text = *reinterpret_cast<const char* const*>(arguments + offset);
        record.put_text(text ? text : "(null)");
      } else {
        record.put(arguments + offset, size);
        record.size += 8 - size;
      }
      offset += size, inside = c == '*', ++count;
    }
  }
  return count;
}

static int report(Stream stream, const char* format, const char* arguments) {
#pragma nounroll
  for (Record record;;) {  // Once to measure, and once to write.
    record.size = 2 * sizeof(u32);
    record.put_text(format);
    const int count = put_arguments(record, format, arguments);
    if (record.place) return count;

    const u32 size = (record.size + 3) & -4, capacity = __xpuify_status.capacity;
    if (__xpuify_status.used > capacity) return count;  // The count must not wrap round.
    const u32 start = __atomic_fetch_add(&__xpuify_status.used, size, __ATOMIC_RELAXED);
    if (u64{start} + size > capacity) return count;
    record.place = __xpuify_status.records + start;
    reinterpret_cast<u32 GLOBAL*>(record.place)[0] = size;
    reinterpret_cast<u32 GLOBAL*>(record.place)[1] = stream;
  }
}

EXPORT int vprintf(const char* format, const char* arguments) {
  return format ? report(standard_output, format, arguments) : -1;
}

// A block's index, by how many started before it. The last leaves the count at zero, for the stream's next kernel.
EXPORT void __xpuify_take_turn(u32* index) {
  static u32 SHARED ticket;
  const u32 width = __xpuify_nctaid_x(), height = __xpuify_nctaid_y();
  const u64 blocks = u64{width} * height * __xpuify_nctaid_z();
  const bool countable = blocks >> 32 == 0;
  if (countable && (__xpuify_tid_x() | __xpuify_tid_y() | __xpuify_tid_z()) == 0) {
    ticket = __atomic_fetch_add(&__xpuify_status.tickets, 1, __ATOMIC_RELAXED);
    if (ticket == blocks - 1) __atomic_fetch_sub(&__xpuify_status.tickets, blocks, __ATOMIC_RELAXED);
  }
  __spirv_barrier();
  index[0] = countable ? ticket % width : __xpuify_ctaid_x();
  index[1] = countable ? ticket / width % height : __xpuify_ctaid_y();
  index[2] = countable ? ticket / width / height : __xpuify_ctaid_z();
}

EXPORT void __xpuify_trap() {
  __xpuify_status.error = launch_failed;
  __spirv_exit();
}

EXPORT void __xpuify_check_meeting(u32 absent_lanes) {
  if (absent_lanes && __atomic_exchange_n(&__xpuify_status.error, launch_failed, __ATOMIC_RELAXED) == 0) {
    report(standard_error,
           "xpuify: lanes in two arms of a branch tried to meet in a warp function, which Intel GPUs cannot do; "
           "move the call out of the branch\n",
           nullptr);
  }
}

EXPORT void __xpuify_stack_overflow(u32 bytes) {
  if (__atomic_exchange_n(&__xpuify_status.error, launch_failed, __ATOMIC_RELAXED) == 0) {
    report(standard_error, "xpuify: a thread's recursion overflowed its stack of %u bytes; raise cudaLimitStackSize\n",
           reinterpret_cast<const char*>(&bytes));
  }
  __spirv_exit();
}

EXPORT void __assertfail(const char* message, const char* file, u32 line, const char* function, u64) {
  __spirv_fail(message, file, line, function);
}

EXPORT void __xpuify_report_assertion(const char* message, const char* file, u32 line, const char* function) {
  const struct {
    const char* file;
    u32 line;
    const char* function;
    u32 block[3], thread[3];
    const char* message;
  } arguments{file,
              line,
              function,
              {__xpuify_ctaid_x(), __xpuify_ctaid_y(), __xpuify_ctaid_z()},
              {__xpuify_tid_x(), __xpuify_tid_y(), __xpuify_tid_z()},
              message};
  report(standard_error, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
         reinterpret_cast<const char*>(&arguments));
  __xpuify_status.error = assertion_failed;
}
