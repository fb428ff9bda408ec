// What a tracing archive tells the compiled library. Not part of the public interface.
#pragma once

#include <shipscan/detail/anchor.hpp>
#include <shipscan/options.hpp>
#include <shipscan/report.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>

namespace shipscan::detail {

/// It is also a stream buffer, which charges what a real archive writes to it to the current value.
class Trace : public std::streambuf {
 public:
  struct Value {
    const void* at;
    Anchor type;  ///< Null for a map's entry, which starts at its key.
    std::size_t size;
    bool integer;
  };

  template <typename T>
  static Value value_of(const T& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    return {static_cast<const void*>(std::addressof(value)), anchor_of<T>(), sizeof(T), std::is_integral_v<T>};
  }

  Trace(std::string serializer, const Value& root, const Options& options);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() override;

  /// Runs `save` with `value` as the current one. An exception ends up in the report, and the trace goes on.
  template <typename Save>
  void within(const Value& value, Save save) {
    if (!enter(value)) return;
    try {
      save();
    } catch (const std::exception& error) {
      threw(error.what());
    }
    leave();
  }

  void name_next(const char* name);  ///< What the author called the next value. May be null.
  void add_bytes(std::uint64_t bytes);
  void add_memory(const void* at, std::size_t size);  ///< Written as it is.

  /// Says that the current class is written in a way that does not show which members are.
  void excuse_members();

  void report(Code code, std::string message, std::string help);
  void unregistered(const std::type_info& type, std::string_view macro);
  void untraced(std::string_view header);  ///< The real archive has measured the current value as a whole.

  [[nodiscard]] bool has_error() const;
  [[nodiscard]] std::uint64_t total_bytes() const;
  [[nodiscard]] Report finish();

 protected:
  std::streamsize xsputn(const char* /*bytes*/, std::streamsize count) override {
    add_bytes(static_cast<std::uint64_t>(count));
    return count;
  }

 private:
  class State;

  bool enter(const Value& value);
  void leave();
  void threw(std::string_view what);

  std::unique_ptr<State> state_;
};

}  // namespace shipscan::detail
