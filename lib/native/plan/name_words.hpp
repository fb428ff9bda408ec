// What people's names for members and types are made of.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace shipscan::native {

using Words = std::vector<std::string>;

/// Lower-case words, split at underscores, digits and camel-case humps, without a member prefix.
[[nodiscard]] Words words_of(std::string_view name);

[[nodiscard]] bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

/// Whether any word of the name is among these.
[[nodiscard]] bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace shipscan::native
