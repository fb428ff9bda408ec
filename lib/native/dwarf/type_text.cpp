#include "native/dwarf/type_text.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace shipscan::dwarf {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

constexpr auto kNoise = std::to_array<Replacement>({
    {"(anonymous namespace)::", ""},
    {"{anonymous}::", ""},
    {"__cxx11::", ""},
    {"_V2::", ""},
    {"__n4861::", ""},
    {"__exception_ptr::", ""},
    {"[abi:cxx11]", ""},
    {") const::", ")::"},
    {"long long unsigned int", "unsigned long long"},
    {"long unsigned int", "unsigned long"},
    {"short unsigned int", "unsigned short"},
    {"long int", "long"},
    {"short int", "short"},
    {" >", ">"},
    {" *", "*"},
    {" &", "&"},
    {" (", "("},
    {" [", "["},
});

constexpr auto kAliases = std::to_array<Replacement>({
    {"std::basic_string<char>", "std::string"},
    {"std::basic_string<wchar_t>", "std::wstring"},
    {"std::basic_string_view<char>", "std::string_view"},
    {"std::basic_istream<char>", "std::istream"},
    {"std::basic_ostream<char>", "std::ostream"},
    {"std::basic_iostream<char>", "std::iostream"},
    {"std::basic_ifstream<char>", "std::ifstream"},
    {"std::basic_ofstream<char>", "std::ofstream"},
    {"std::basic_fstream<char>", "std::fstream"},
    {"std::basic_filebuf<char>", "std::filebuf"},
    {"std::basic_streambuf<char>", "std::streambuf"},
    {"std::basic_istringstream<char>", "std::istringstream"},
    {"std::basic_ostringstream<char>", "std::ostringstream"},
    {"std::basic_stringstream<char>", "std::stringstream"},
    {"<std::map, std::vector, std::string, bool, long, unsigned long, double, std::allocator, "
     "nlohmann::adl_serializer, std::vector<unsigned char>, void>",
     "<>"},
    {"<nlohmann::ordered_map, std::vector, std::string, bool, long, unsigned long, double, std::allocator, "
     "nlohmann::adl_serializer, std::vector<unsigned char>, void>",
     "<nlohmann::ordered_map>"},
    {"nlohmann::basic_json<>", "nlohmann::json"},
    {"nlohmann::basic_json<nlohmann::ordered_map>", "nlohmann::ordered_json"},
});

// Structs that people know only by their typedefs, which a template argument loses.
constexpr auto kFamiliarNames = std::to_array<Replacement>({
    {"_IO_FILE", "FILE"},
    {"__dirstream", "DIR"},
    {"ssl_ctx_st", "SSL_CTX"},
    {"ssl_st", "SSL"},
});

constexpr auto kDefaultArguments = std::to_array<std::string_view>({
    "std::allocator<",
    "std::char_traits<",
    "std::less<",
    "std::hash<",
    "std::equal_to<",
    "std::default_delete<",
    "18446744073709551615",
});

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$';
}
// Whether it starts with one of the inline namespaces in which nlohmann::json, Abseil and Thrust keep their version.
bool is_version(std::string_view text) {
  return text.starts_with("json_abi") || text.starts_with("lts_20") || text.starts_with("THRUST_") ||
         text.starts_with("_V_");
}

bool opens(char c) { return c == '<' || c == '(' || c == '{' || c == '['; }
bool closes(char c) { return c == '>' || c == ')' || c == '}' || c == ']'; }

// Replaces whole words only, where `from` starts or ends with one.
void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
    const bool cut_before = in_word(from.front()) && at > 0 && in_word(text[at - 1]);
    const bool cut_after = in_word(from.back()) && in_word(text[at + from.size()]);
    if (cut_before || cut_after) {
      ++at;
    } else {
      text.replace(at, from.size(), to);
      at += to.size();
    }
  }
}

// The first of `stops` that is outside all brackets opened from `from` on; the text's size if there is none.
std::size_t find_outside(std::string_view text, std::string_view stops, std::size_t from) {
  int depth = 0;
  for (std::size_t at = from; at < text.size(); ++at) {
    if (depth == 0 && stops.find(text[at]) != std::string_view::npos) return at;
    if (opens(text[at])) ++depth;
    if (closes(text[at]) && depth > 0) --depth;
  }
  return text.size();
}

// The length of the closure type's name that `text` starts with, or 0.
std::size_t closure_length(std::string_view text) {
  if (text.starts_with("<lambda(") || text.starts_with("(lambda at ") || text.starts_with("{lambda(")) {
    return std::min(find_outside(text, ">)}", 1) + 1, text.size());
  }
  return text.starts_with("$_") ? std::min(text.find_first_not_of("0123456789", 2), text.size()) : 0;
}

// Copies a name, leaving out enclosing functions, default arguments and the suffixes of numbers.
class Simplifier {
 public:
  std::string run(std::string_view text) && {
    while (!text.empty()) text.remove_prefix(take(text));
    return std::move(out_);
  }

 private:
  struct Level {
    std::size_t name = 0;  // Where the current qualified name starts in the output.
    std::vector<std::size_t> commas{};
  };

  std::size_t take(std::string_view text) {
    if (const std::size_t length = closure_length(text); length > 0) {
      out_.resize(levels_.back().name);
      out_ += "lambda";
      return length;
    }
    if (text.starts_with("::")) {
      const std::string_view scope = std::string_view(out_).substr(levels_.back().name);
      if (scope.ends_with(')') || scope == "main" || scope == "lambda") {
        out_.resize(levels_.back().name);
      } else {
        out_ += "::";
      }
      return 2;
    }
    if (in_word(text.front())) {
      const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin());
      if (text.substr(length).starts_with("::") && is_version(text)) return length + 2;
      const bool number = text.front() >= '0' && text.front() <= '9';
      out_ += text.substr(0, number ? std::min(length, text.find_first_of("uUlL")) : length);
      return length;
    }
    punctuation(text.front());
    return 1;
  }

  void punctuation(char c) {
    if (closes(c) && levels_.size() > 1) {
      const std::vector<std::size_t> commas = std::move(levels_.back().commas);
      levels_.pop_back();
      if (c == '>') drop_defaults(commas);
    }
    if (c == ',') levels_.back().commas.push_back(out_.size());
    out_ += c;
    if (opens(c)) levels_.emplace_back();
    if (!closes(c)) levels_.back().name = out_.size();
  }

  void drop_defaults(const std::vector<std::size_t>& commas) {
    const std::string_view name = std::string_view(out_).substr(levels_.back().name);
    // Only these have defaults that could be mistaken for a real argument.
    if (name.starts_with("std::pair<") || name.starts_with("std::tuple<") || name.starts_with("std::variant<")) return;
    for (auto comma = commas.rbegin(); comma != commas.rend(); ++comma) {
      const std::string_view argument = std::string_view(out_).substr(std::min(*comma + 2, out_.size()));
      if (argument == "std::less<void>" || std::ranges::none_of(kDefaultArguments, [&](std::string_view start) {
            return argument.starts_with(start);
          })) {
        return;
      }
      out_.resize(*comma);
    }
  }

  std::string out_;
  std::vector<Level> levels_{1};
};

}  // namespace

std::string tidy(std::string_view name) {
  std::string text(name);
  for (const auto& [from, to] : kNoise) replace_all(text, from, to);
  text = Simplifier().run(text);
  for (const auto& [from, to] : kAliases) replace_all(text, from, to);
  return text;
}

std::string familiar(std::string name) {
  for (const auto& [from, to] : kFamiliarNames) replace_all(name, from, to);
  return name;
}

std::string comparable(std::string_view name) {
  // `const T` and `T const` are one type, so the word is counted instead of placed.
  std::string text = familiar(tidy(name));
  const std::size_t with_const = text.size();
  replace_all(text, "const", "");
  const std::size_t without_const = text.size();
  std::erase(text, ' ');
  return with_const == without_const ? text : text + "/" + std::to_string(with_const - without_const);
}

std::vector<std::string_view> split_scopes(std::string_view name) {
  std::vector<std::string_view> scopes;
  while (!name.empty()) {
    const std::size_t end = find_outside(name, ":", 0);
    scopes.push_back(name.substr(0, end));
    name.remove_prefix(std::min(end + 2, name.size()));
  }
  return scopes;
}

std::string without_arguments(std::string_view name) {
  std::string bare;
  for (const std::string_view scope : split_scopes(name)) {
    if (!bare.empty()) bare += "::";
    bare += scope.substr(0, scope.find_first_of("<["));
  }
  return bare;
}

std::string_view first_argument(std::string_view name) {
  const std::size_t open = name.find('<');
  if (open == std::string_view::npos) return {};
  return name.substr(open + 1, find_outside(name, ",>", open + 1) - open - 1);
}

}  // namespace shipscan::dwarf
