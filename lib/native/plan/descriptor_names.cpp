#include "native/plan/descriptor_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

namespace shipscan::native {
namespace {

using Words = std::vector<std::string>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

// Lower-case words, split at underscores, digits and camel-case humps, without a member prefix.
Words words_of(std::string_view name) {
  Words words(1);
  bool after_lower = false;
  for (const char c : name) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool lower = c >= 'a' && c <= 'z';
    if (((upper && after_lower) || (!upper && !lower)) && !words.back().empty()) words.emplace_back();
    if (upper || lower) words.back() += upper ? static_cast<char>(c - 'A' + 'a') : c;
    after_lower = lower;
  }
  if (words.back().empty()) words.pop_back();
  if (words.size() > 1 && words.front() == "m") words.erase(words.begin());
  return words;
}

// "fd", or a word run together with it: "sockfd", "epfd".
bool is_fd_word(std::string_view word) {
  return word.ends_with("fd") && !is_among(word, {"nfd", "maxfd", "minfd", "numfd"});
}

bool is_noun(std::string_view word) {
  return is_fd_word(word) || is_among(word, {"sock", "socket", "descriptor", "filedes", "fildes", "fileno", "pipe"});
}

// A number of descriptors, a limit, a flag, or a processor's socket.
bool means_something_else(const std::string& word) {
  return is_among(word, {"n", "nr", "num", "number", "count", "max", "min", "total", "per", "is", "has", "use", "cpu",
                         "numa", "feature"});
}

Hint hint_of(const Words& words) {
  if (words.empty() || std::ranges::any_of(words, means_something_else)) return Hint::none;
  const std::string_view last = words.back();
  if (is_noun(last)) return Hint::descriptor;
  if (last.ends_with('s') && is_noun(last.substr(0, last.size() - 1))) return Hint::descriptors;
  // The noun may come first, before the descriptor's role: "fd_in", "socket_handle".
  const bool role = is_among(last, {"in",     "out",    "err",    "r",    "w",   "rd",  "wr",    "read",   "write",
                                    "input",  "output", "listen", "conn", "log", "src", "dst",   "client", "server",
                                    "handle", "end",    "file",   "peer", "tcp", "udp", "epoll", "data"});
  if (words.size() < 2 || !is_noun(words[words.size() - 2])) return Hint::none;
  if (role) return Hint::descriptor;
  return is_among(last, {"pair", "ends", "list", "pool", "handles"}) ? Hint::descriptors : Hint::none;
}

}  // namespace

Hint hint_of_member(std::string_view name) { return hint_of(words_of(name)); }

Hint hint_of_typedef(std::string_view name) {
  Words words = words_of(name);
  if (words.size() > 1 && is_among(words.back(), {"t", "type"})) words.pop_back();
  return hint_of(words) == Hint::descriptor ? Hint::descriptor : Hint::none;
}

}  // namespace shipscan::native
