#pragma once

#include <format>
#include <iostream>
#include <utility>

namespace hannan {

// As std::print, but flushed, because other programs read links and addresses from the output while
// the command runs. A write error throws nothing: main checks the state of std::cout.
template <class... Args>
void Print(std::format_string<Args...> format, Args&&... args) {
  std::print(std::cout, format, std::forward<Args>(args)...);
  std::cout.flush();
}

// As Print, followed by a newline.
template <class... Args>
void PrintLine(std::format_string<Args...> format, Args&&... args) {
  std::println(std::cout, format, std::forward<Args>(args)...);
  std::cout.flush();
}

}  // namespace hannan
