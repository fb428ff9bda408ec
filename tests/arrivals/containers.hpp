// Fills and uses any container that follows the standard's requirements.
#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "arrivals/trips.hpp"

namespace shipscan::test {

/// It cannot be copied, and its short string points into itself.
struct Sample {
  std::string path;
  std::unique_ptr<int> label;
};

inline void make(int number, int& made) { made = number; }
inline void make(int number, std::string& made) { made = (number % 2 == 0 ? kLong : "") + std::to_string(number); }
inline void make(int number, Sample& made) { made = {std::to_string(number), std::make_unique<int>(number)}; }

template <typename T>
T numbered(int number) {
  T value{};
  make(number, value);
  return value;
}

inline std::string shown(int number) { return std::to_string(number); }
inline std::string shown(const std::string& text) { return text; }
inline std::string shown(const Sample& sample) { return sample.path + "=" + std::to_string(*sample.label); }

template <typename Container>
void add(Container& container, int number) {
  if constexpr (requires { typename Container::mapped_type; }) {
    container.emplace(numbered<typename Container::key_type>(number),
                      numbered<typename Container::mapped_type>(-number));
  } else if constexpr (requires { typename Container::key_type; }) {
    container.insert(numbered<typename Container::key_type>(number));
  } else {
    container.insert(container.end(), numbered<typename Container::value_type>(number));
  }
}

/// Each key is looked up, before and after the container grows.
template <typename Container, int Growth>
std::string grown(Container& container) {
  std::string all;
  for (int round = 0; round < 2; ++round) {
    std::multiset<std::string> unordered;
    for (const auto& element : container) {
      std::string one;
      if constexpr (requires { typename Container::mapped_type; }) {
        one = text(shown(element.first), shown(element.second), container.count(element.first));
      } else if constexpr (requires { typename Container::key_type; }) {
        one = text(shown(element), container.count(element));
      } else {
        one = shown(element);
      }
      if (requires { typename Container::hasher; }) unordered.insert(one);
      if (unordered.empty()) all += one + ",";
    }
    for (const std::string& one : unordered) all += one + ",";
    for (int number = 0; number < Growth && round == 0; ++number) add(container, 2 * number);
  }
  return all;
}

/// With no element, with one, which may lie in the object itself, and with many.
template <typename Container, int Most = 150>
void container_arrives() {
  const auto filled = [] {
    std::vector<std::unique_ptr<Container>> containers;
    for (const int size : {0, 1, Most}) {
      containers.push_back(std::make_unique<Container>());
      for (int number = 0; number < size; ++number) add(*containers.back(), number);
    }
    return containers;
  };
  arrives(filled, [](const std::vector<std::unique_ptr<Container>>& containers) {
    std::string all;
    for (const auto& container : containers) all += grown<Container, Most>(*container) + "|";
    return all;
  });
}

}  // namespace shipscan::test
