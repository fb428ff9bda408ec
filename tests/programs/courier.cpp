// `courier pack` writes a payload to standard output, and `courier run` runs the one on standard input. A library
// named after either is loaded first, and gives the task its function.
#include <dlfcn.h>

#include <iostream>
#include <iterator>
#include <shipscan/shipscan.hpp>
#include <span>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  int (*answer)() = [] { return 1; };
  if (argc > 2) answer = reinterpret_cast<int (*)()>(dlsym(dlopen(argv[2], RTLD_NOW), "answer"));
  const std::vector<std::string> words{"the", "answer"};
  const auto task = [&words, answer] { return words[1] + " " + std::to_string(answer()); };

  if (arguments.at(1) == "pack") {
    const std::vector<std::byte> bytes = shipscan::pack(task);
    std::cout.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    return 0;
  }
  const std::string bytes(std::istreambuf_iterator<char>(std::cin), {});
  try {
    std::cout << (*shipscan::unpack<decltype(task)>(std::as_bytes(std::span(bytes))))();
  } catch (const shipscan::BadPayload& error) {
    std::cout << error.what();
  }
}
