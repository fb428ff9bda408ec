// Inspects an object as cereal's binary archive would see it. Include this before any CEREAL_REGISTER_TYPE.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/cereal.hpp>
#include <shipscan/detail/trace.hpp>
#include <shipscan/shipscan.hpp>

#include <cstdint>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cereal::memory_detail {
template <class T>
struct PtrWrapper;
}  // namespace cereal::memory_detail

namespace shipscan::detail {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsInstance = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIsInstance<Template<Arguments...>, Template> = true;

class CerealTracer : public cereal::OutputArchive<CerealTracer, cereal::AllowEmptyClassElision> {
 public:
  explicit CerealTracer(Trace& trace) : OutputArchive(this), trace_(&trace) {}

  // These hide the base's, so every value that a serialize() function names comes through here.
  template <typename... Values>
  CerealTracer& operator()(Values&&... values) {
    (visit(values), ...);
    return *this;
  }
  template <typename T>
  CerealTracer& operator&(T&& value) {
    return (*this)(value);
  }
  template <typename T>
  CerealTracer& operator<<(T&& value) {
    return (*this)(value);
  }

  [[nodiscard]] Trace& trace() const { return *trace_; }

 private:
  using Real = cereal::BinaryOutputArchive;

  template <typename T>
  static constexpr bool kIsWrapper = kIsInstance<T, cereal::memory_detail::PtrWrapper> ||
                                     kIsInstance<T, cereal::base_class> || kIsInstance<T, cereal::virtual_base_class> ||
                                     kIsInstance<T, cereal::SizeTag> || kIsInstance<T, cereal::BinaryData> ||
                                     kIsInstance<T, cereal::NameValuePair> || kIsInstance<T, cereal::DeferredData>;

  template <typename T>
  void visit(const T& value) {
    if constexpr (kIsWrapper<T>) {
      OutputArchive::operator()(value);
    } else if constexpr (kIsInstance<T, cereal::MapItem>) {
      trace_->within({std::addressof(value.key), nullptr, 0, false}, [&] { (*this)(value.key, value.value); });
    } else {
      trace_->within(Trace::value_of(value), [&] { write(value); });
    }
  }

  template <typename T>
  void write(const T& value) {
    namespace traits = cereal::traits;
    if constexpr (std::is_pointer_v<T>) {
      trace_->report(Code::raw_pointer, "cereal cannot write a raw pointer", "use std::unique_ptr or std::shared_ptr");
    } else if constexpr (traits::is_output_serializable<T, CerealTracer>::value) {
      if (traits::has_minimal_output_serialization<T, CerealTracer>::value) trace_->excuse_members();
      if constexpr (requires {
                      requires std::is_polymorphic_v<typename T::element_type>;
                      *value;
                    }) {
        write_polymorphic(value);
      } else {
        OutputArchive::operator()(value);
      }
    } else if constexpr (traits::is_output_serializable<T, Real>::value) {
      measure(value);
    } else {
      trace_->report(Code::unsupported_type, "cereal has no way to write this type",
                     "give it a serialize() function, or include its header from <cereal/types/>");
    }
  }

  // A class may be registered in a file that does not know this archive.
  template <typename Pointer>
  void write_polymorphic(const Pointer& pointer) {
    try {
      OutputArchive::operator()(pointer);
    } catch (const cereal::Exception&) {
      try {
        measure(pointer);
      } catch (const cereal::Exception& error) {
        const std::string_view what = error.what();
        if (what.find("unregistered polymorphic") == std::string_view::npos) throw;
        const auto& object = *pointer;
        const bool cast = what.find("polymorphic cast") != std::string_view::npos;
        trace_->unregistered(typeid(object), cast ? "CEREAL_REGISTER_POLYMORPHIC_RELATION" : "CEREAL_REGISTER_TYPE");
      }
    }
  }

  template <typename T>
  void measure(const T& value) {
    std::ostream stream(trace_);
    Real archive(stream);
    archive(value);
    trace_->untraced("<shipscan/cereal.hpp>");
  }

  Trace* trace_;
};

template <typename T>
  requires std::is_arithmetic_v<T>
void CEREAL_SAVE_FUNCTION_NAME(CerealTracer& tracer, const T& /*number*/) {
  tracer.trace().add_bytes(sizeof(T));
}

template <typename T>
void CEREAL_SAVE_FUNCTION_NAME(CerealTracer& tracer, const cereal::NameValuePair<T>& named) {
  // cereal writes a class's version from inside, as if it were a member.
  if (named.name != nullptr && std::string_view(named.name) == "cereal_class_version") {
    return tracer.trace().add_bytes(sizeof(std::uint32_t));
  }
  tracer.trace().name_next(named.name);
  tracer(named.value);
}

template <typename T>
void CEREAL_SAVE_FUNCTION_NAME(CerealTracer& tracer, const cereal::SizeTag<T>& tag) {
  tracer.trace().add_bytes(sizeof tag.size);
}

template <typename T>
void CEREAL_SAVE_FUNCTION_NAME(CerealTracer& tracer, const cereal::BinaryData<T>& data) {
  tracer.trace().add_memory(data.data, data.size);
}

}  // namespace shipscan::detail

CEREAL_REGISTER_ARCHIVE(shipscan::detail::CerealTracer)

template <>
struct cereal::traits::detail::get_input_from_output<shipscan::detail::CerealTracer> {
  using type = cereal::BinaryInputArchive;
};

namespace shipscan {

/// The verdict and the exact sizes for cereal::BinaryOutputArchive. The object's serialize() functions run.
template <typename T>
[[nodiscard]] Report inspect_cereal(const T& object, const Options& options = {}) {
  detail::Trace trace("cereal", detail::Trace::value_of(object), options);
  detail::CerealTracer tracer(trace);
  tracer(object);
  tracer.serializeDeferments();
  return trace.finish();
}

/// Makes pack() ship every `T` through the serialize() that it has for cereal. It needs a default constructor.
template <typename T>
void use_cereal() {
  const auto save = [](const void* value) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive archive(stream);
    archive(detail::codable<T>(value));
    archive.serializeDeferments();
    return std::make_shared<std::string>(std::move(stream).str());
  };
  const auto load = [](const detail::Storage& storage, void* saved) {
    T* value = static_cast<T*>(storage.at);
    cereal::access::construct(value);
    std::istringstream stream(std::move(*static_cast<std::string*>(saved)));
    cereal::BinaryInputArchive archive(stream);
    archive(*value);
    archive.serializeDeferments();
  };
  detail::declare_codec(
      {detail::layout_of<T>(), detail::layout_of<std::string>(), std::is_polymorphic_v<T>, save, load});
}

}  // namespace shipscan
