#include "native/plan/descriptor_names.hpp"

#include <algorithm>
#include <string>

#include "native/plan/name_words.hpp"

namespace shipscan::native {
namespace {

// "fd", or a word run together with it: "sockfd", "epfd".
bool is_fd_word(std::string_view word) {
  return word.ends_with("fd") && !is_among(word, {"nfd", "maxfd", "minfd", "numfd"});
}

Hint hint_of_noun(std::string_view word) {
  if (is_fd_word(word) || is_among(word, {"sock", "filedes", "fildes", "fileno"})) return Hint::descriptor;
  return is_among(word, {"socket", "pipe", "descriptor"}) ? Hint::perhaps : Hint::none;
}

Hint plural(Hint hint) {
  if (hint == Hint::descriptor) return Hint::descriptors;
  return hint == Hint::perhaps ? Hint::perhaps_many : hint;
}

// A number of descriptors, a limit, a flag or a setting.
bool means_something_else(const std::string& word) {
  return is_among(word, {"n",    "nr",    "num", "number", "count", "max",   "min",    "total",
                         "per",  "is",    "has", "use",    "limit", "flags", "mode",   "type",
                         "size", "index", "idx", "order",  "step",  "steps", "offset", "timeout"});
}

bool is_role(std::string_view word) {
  return is_among(
      word, {"in",   "out", "err", "r",   "w",      "rd",     "wr",     "read", "write", "input", "output", "listen",
             "conn", "log", "src", "dst", "client", "server", "handle", "end",  "peer",  "tcp",   "udp"});
}

Hint hint_of(const Words& words) {
  if (words.empty() || std::ranges::any_of(words, means_something_else)) return Hint::none;
  const std::string_view last = words.back();
  const std::string_view before = words.size() > 1 ? std::string_view(words[words.size() - 2]) : "";
  if (before == "by" && words.front() != "fd") return Hint::none;  // "bytes_by_fd"
  if (last.starts_with("socket") && is_among(before, {"cpu", "numa"})) return Hint::none;
  if (last.starts_with("descriptor") && before == "file")
    return last.ends_with('s') ? Hint::descriptors : Hint::descriptor;
  if (const Hint hint = hint_of_noun(last); hint != Hint::none) return hint;
  if (last.ends_with('s') && last != "descriptors") {
    if (const Hint hint = hint_of_noun(last.substr(0, last.size() - 1)); hint != Hint::none) return plural(hint);
  }
  // The noun may come first: "fd_metrics", "socket_handle", "socket_pool".
  if (is_among(last, {"pair", "ends", "list", "pool", "handles"})) return plural(hint_of_noun(before));
  if (words.front() == "fd") return Hint::perhaps;
  return is_role(last) ? hint_of_noun(before) : Hint::none;
}

}  // namespace

Hint hint_of_member(std::string_view name) { return hint_of(words_of(name)); }

Hint hint_of_type(std::string_view name) {
  Words words = words_of(name.substr(0, name.find('<')));
  if (words.size() > 1 && is_among(words.back(), {"t", "type"})) words.pop_back();
  const Hint hint = hint_of(words);
  return hint == Hint::descriptor || hint == Hint::perhaps ? hint : Hint::none;
}

}  // namespace shipscan::native
