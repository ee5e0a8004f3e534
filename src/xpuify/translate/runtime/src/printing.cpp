// A kernel's printf, finished on the host.
#include <cstdio>
#include <cstring>

#include "status.h"

namespace xpuify::runtime {
namespace {

// Takes values off the front of a record. A record that ends too soon gives empty texts and zeroes.
struct RecordReader {
  std::string_view rest;

  std::string text() {
    const std::string value(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), value.size() + 1));
    return value;
  }

  template <class T> T number() {
    char bytes[8] = {};
    rest.remove_prefix(rest.copy(bytes, sizeof bytes));
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
};

template <class T> std::string formatted(const std::string& conversion, T value) {
  std::string text(std::max(0, std::snprintf(nullptr, 0, conversion.c_str(), value)), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

// `written` is what stands between the % and the letter.
std::string convert(std::string_view written, char letter, RecordReader& arguments) {
  std::string conversion = "%", narrowing;
  bool wide = false;
  for (const char part : written) {
    if (part == '*') {
      const int count = arguments.number<int>();
      if (count < 0 && conversion.back() == '.') {
        conversion.pop_back();  // A negative precision is none.
      } else {
        conversion += std::to_string(count);
      }
    } else if (part == 'h') {
      narrowing += part;
    } else if (std::strchr("lLzjt", part)) {
      wide = true;
    } else {
      conversion += part;
    }
  }
  if (letter == 's') return formatted(conversion + letter, arguments.text().c_str());
  if (letter == 'c') return formatted(conversion + letter, arguments.number<int>());
  if (letter == 'p') return formatted(conversion + letter, arguments.number<void*>());
  if (std::strchr("aAeEfFgG", letter)) return formatted(conversion + letter, arguments.number<double>());
  if (!std::strchr("diouxX", letter)) {
    arguments.number<int>();  // An unknown conversion has an argument too, and is printed as it stands.
    return "%" + std::string(written) + letter;
  }
  if (wide) return formatted(conversion + "ll" + letter, arguments.number<long long>());
  return formatted(conversion + narrowing + letter, arguments.number<int>());
}

}  // namespace

std::string format_record(std::string_view record) {
  RecordReader arguments{record};
  const std::string format = arguments.text();
  std::string text;
  for (size_t at = 0; at < format.size(); ++at) {
    const size_t letter = format[at] == '%' ? format.find_first_not_of("-+ #0123456789.*hlLzjt", at + 1) : format.npos;
    if (letter == format.npos) {
      text += format[at];
      continue;
    }
    const auto written = std::string_view(format).substr(at + 1, letter - at - 1);
    text += format[letter] == '%' ? "%" : convert(written, format[letter], arguments);
    at = letter;
  }
  return text;
}

}  // namespace xpuify::runtime
