#include "native/plan/constructed_values.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <locale>
#include <map>
#include <memory>
#include <sstream>
#include <thread>
#include <type_traits>

namespace shipscan::native {
namespace {

template <typename Text>
abi::Range range_of(const Text& text) {
  const abi::Address begin = abi::address_of(text.data());
  return {begin, begin + (text.size() * sizeof(*text.data()))};
}

struct Settings {
  std::int64_t precision;
  std::int64_t width;
  std::int64_t read_at;
  std::int64_t write_at;
  std::int32_t flags;
  std::int32_t state;
  std::int32_t exceptions;
  std::int32_t mode;
  std::int64_t fill;
};
static_assert(sizeof(Settings) <= shape::Text::kMostSettings);

// The positions are protected, and tellp() would update them.
template <typename Char>
struct Positions : std::basic_stringbuf<Char> {
  static void save(const std::basic_stringbuf<Char>& buffer, Settings& settings) {
    settings.read_at = (buffer.*&Positions::gptr)() - (buffer.*&Positions::eback)();
    settings.write_at = (buffer.*&Positions::pptr)() - (buffer.*&Positions::pbase)();
    settings.mode = buffer.*&Positions::_M_mode;
  }

  // Compared as a word: a copy would follow the pointer in it.
  static bool has_locale(const std::basic_stringbuf<Char>& buffer, const std::locale& locale) {
    return abi::load_word(abi::address_of(&(buffer.*&Positions::_M_buf_locale))) ==
           abi::load_word(abi::address_of(&locale));
  }
};

template <typename T>
auto& buffer_of(T& value) {
  if constexpr (std::is_base_of_v<std::ios_base, T>) {
    return *value.rdbuf();
  } else {
    return value;
  }
}

template <typename T>
constexpr bool kIsStream = std::is_base_of_v<std::ios_base, T>;

template <typename T>
constexpr bool kHasText = requires(const T& value) { value.view(); };

template <typename T>
abi::Range text_of(const void* object) {
  const T& value = *static_cast<const T*>(object);
  if constexpr (std::is_same_v<T, std::filesystem::path>) return range_of(value.native());
  if constexpr (kHasText<T>) return range_of(value.view());
  return {};
}

template <typename T>
void save(const void* object, void* bytes) {
  const T& value = *static_cast<const T*>(object);
  Settings settings{};
  if constexpr (kHasText<T>) Positions<typename T::char_type>::save(buffer_of(value), settings);
  if constexpr (kIsStream<T>) {
    settings.precision = value.precision();
    settings.width = value.width();
    settings.flags = value.flags();
    settings.state = value.rdstate();
    settings.exceptions = value.exceptions();
    settings.fill = std::char_traits<typename T::char_type>::to_int_type(value.fill());
  }
  std::memcpy(bytes, &settings, sizeof settings);
}

template <typename T>
bool has_own_locale([[maybe_unused]] const void* object) {
  if constexpr (kHasText<T>) {
    const auto& buffer = buffer_of(*static_cast<const T*>(object));
    using Buffer = Positions<typename T::char_type>;
    return !Buffer::has_locale(buffer, std::locale::classic()) && !Buffer::has_locale(buffer, std::locale());
  }
  return false;
}

template <typename Char>
void refill(std::basic_stringbuf<Char>& buffer, std::string_view bytes, const Settings& settings) {
  std::basic_string<Char> text(bytes.size() / sizeof(Char), Char{});
  if (!text.empty()) std::memcpy(text.data(), bytes.data(), bytes.size());
  buffer = std::basic_stringbuf<Char>(std::move(text), static_cast<std::ios::openmode>(settings.mode));
  buffer.pubseekpos(settings.read_at, std::ios::in);
  buffer.pubseekpos(settings.write_at, std::ios::out);
}

template <typename T>
void construct(void* object, [[maybe_unused]] std::string_view text, const void* bytes) {
  T& value = *new (object) T();
  [[maybe_unused]] Settings settings{};
  if constexpr (kIsStream<T> || kHasText<T>) std::memcpy(&settings, bytes, sizeof settings);
  if constexpr (std::is_same_v<T, std::filesystem::path>) value = text;
  if constexpr (std::is_same_v<T, std::locale>) value = std::locale::classic();
  if constexpr (kHasText<T>) refill(buffer_of(value), text, settings);
  if constexpr (kIsStream<T>) {
    value.precision(settings.precision);
    value.width(settings.width);
    value.flags(static_cast<std::ios::fmtflags>(settings.flags));
    value.fill(static_cast<typename T::char_type>(settings.fill));
    value.clear(static_cast<std::ios::iostate>(settings.state));
    try {
      value.exceptions(static_cast<std::ios::iostate>(settings.exceptions));
    } catch (const std::ios::failure&) {  // NOLINT(bugprone-empty-catch): the mask is set, and the sender has had this
    }
  }
}

template <typename T>
Plan plan_of() {
  const auto destroy = [](void* object) { std::destroy_at(static_cast<T*>(object)); };
  const std::size_t settings = kIsStream<T> || kHasText<T> ? sizeof(Settings) : 0;
  return {.type = {},
          .shape = shape::Text{&text_of<T>, settings, &save<T>, &construct<T>, destroy, &has_own_locale<T>},
          .size = sizeof(T),
          .data_size = sizeof(T),
          .alignment = alignof(T),
          .polymorphic = std::is_polymorphic_v<T>};
}

}  // namespace

const Plan* constructed_value(std::string_view name) {
  static const auto* const plans = new std::map<std::string_view, Plan>{
      {"std::filesystem::path", plan_of<std::filesystem::path>()},
      {"std::ostringstream", plan_of<std::ostringstream>()},
      {"std::istringstream", plan_of<std::istringstream>()},
      {"std::stringstream", plan_of<std::stringstream>()},
      {"std::basic_stringbuf<char>", plan_of<std::stringbuf>()},
      {"std::basic_ostringstream<wchar_t>", plan_of<std::wostringstream>()},
      {"std::basic_istringstream<wchar_t>", plan_of<std::wistringstream>()},
      {"std::basic_stringstream<wchar_t>", plan_of<std::wstringstream>()},
      {"std::ifstream", plan_of<std::ifstream>()},
      {"std::ofstream", plan_of<std::ofstream>()},
      {"std::fstream", plan_of<std::fstream>()},
      {"std::filebuf", plan_of<std::filebuf>()},
      {"std::basic_ifstream<wchar_t>", plan_of<std::wifstream>()},
      {"std::basic_ofstream<wchar_t>", plan_of<std::wofstream>()},
      {"std::basic_fstream<wchar_t>", plan_of<std::wfstream>()},
      {"std::jthread", plan_of<std::jthread>()},
      {"std::locale", plan_of<std::locale>()},
  };
  const auto plan = plans->find(name);
  return plan != plans->end() ? &plan->second : nullptr;
}

}  // namespace shipscan::native
