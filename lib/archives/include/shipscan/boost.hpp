// Inspects an object as Boost.Serialization's binary archive would see it. Include this before any
// BOOST_CLASS_EXPORT, and link Boost::serialization.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/archive/detail/archive_serializer_map.hpp>
#include <boost/archive/detail/common_oarchive.hpp>
#include <boost/archive/detail/register_archive.hpp>
#include <boost/archive/impl/archive_serializer_map.ipp>
#include <boost/serialization/array_wrapper.hpp>
#include <boost/serialization/binary_object.hpp>
#include <shipscan/detail/trace.hpp>
#include <shipscan/shipscan.hpp>

#include <cstdint>
#include <memory>
#include <sstream>
#include <streambuf>
#include <string>
#include <type_traits>
#include <utility>

namespace shipscan::detail {

class BoostTracer : public boost::archive::detail::common_oarchive<BoostTracer> {
 public:
  using Real = boost::archive::binary_oarchive;
  using use_array_optimization = Real::use_array_optimization;

  /// Numbers and strings go on to a real archive, which knows their widths and has written its header.
  explicit BoostTracer(Trace& trace) : trace_(&trace), real_(trace) {}

  template <typename T>
  void save(const T& primitive) {
    real_ << primitive;
  }

  void save_binary(const void* at, std::size_t size) { trace_->add_memory(at, size); }

  template <typename T>
  void save_array(const boost::serialization::array_wrapper<T>& array, unsigned /*version*/) {
    save_binary(array.address(), array.count() * sizeof(T));
  }

  template <typename T>
  void save_override(const boost::serialization::nvp<T>& named) {
    trace_->name_next(named.name());
    *this << named.const_value();
  }

  template <typename T>
  void save_override(const T& value) {
    if constexpr (kIsBookkeeping<T>) {
      if (std::is_same_v<T, boost::archive::object_reference_type>) trace_->excuse_members();  // Written before.
      real_ << value;
    } else if constexpr (boost::serialization::is_wrapper<const T>::type::value) {
      common_oarchive::save_override(value);
    } else {
      trace_->within(Trace::value_of(value), [&] { write(value); });
    }
  }

 private:
  template <typename T, typename... Others>
  static constexpr bool kIsAmong = (std::is_same_v<T, Others> || ...);

  template <typename T>
  static constexpr bool kIsBookkeeping =
      kIsAmong<T, boost::archive::version_type, boost::archive::object_id_type, boost::archive::object_reference_type,
               boost::archive::class_id_type, boost::archive::class_id_reference_type,
               boost::archive::class_id_optional_type, boost::archive::class_name_type, boost::archive::tracking_type,
               boost::serialization::collection_size_type, boost::serialization::item_version_type>;

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_pointer_v<T> && std::is_polymorphic_v<std::remove_pointer_t<T>>) {
      if (value != nullptr) return write_polymorphic(value);
    }
    common_oarchive::save_override(value);
  }

  // Boost asserts on a class that it knows, but not for this archive; so that is asked first.
  template <typename T>
  void write_polymorphic(T* const& pointer) {
    using Info = typename boost::serialization::type_info_implementation<std::remove_const_t<T>>::type;
    using boost::archive::detail::archive_serializer_map;
    const auto& declared = boost::serialization::singleton<Info>::get_const_instance();
    const boost::serialization::extended_type_info* actual = declared.get_derived_extended_type_info(*pointer);
    const bool traced =
        actual != nullptr && (*actual == declared || archive_serializer_map<BoostTracer>::find(*actual));
    if (!traced && (actual == nullptr || archive_serializer_map<Real>::find(*actual) == nullptr)) {
      return trace_->unregistered(typeid(*pointer), "BOOST_CLASS_EXPORT");
    }
    try {
      if (traced) return common_oarchive::save_override(pointer);
      real_ << pointer;
      trace_->untraced("<shipscan/boost.hpp>");
    } catch (const boost::archive::archive_exception& error) {
      using Error = boost::archive::archive_exception;
      if (error.code != Error::unregistered_class && error.code != Error::unregistered_cast) throw;
      trace_->unregistered(typeid(*pointer), error.code == Error::unregistered_class
                                                 ? "BOOST_CLASS_EXPORT"
                                                 : "boost::serialization::base_object in its serialize()");
    }
  }

  Trace* trace_;
  Real real_;
};

class ByteCounter : public std::streambuf {
 public:
  std::uint64_t bytes = 0;

 protected:
  std::streamsize xsputn(const char* /*bytes*/, std::streamsize count) override {
    bytes += static_cast<std::uint64_t>(count);
    return count;
  }
};

}  // namespace shipscan::detail

BOOST_SERIALIZATION_REGISTER_ARCHIVE(shipscan::detail::BoostTracer)
BOOST_SERIALIZATION_USE_ARRAY_OPTIMIZATION(shipscan::detail::BoostTracer)

namespace shipscan {

/// The verdict and the exact sizes for boost::archive::binary_oarchive. The object's serialize() functions run twice.
template <typename T>
[[nodiscard]] Report inspect_boost(const T& object, const Options& options = {}) {
  detail::Trace trace("boost", detail::Trace::value_of(object), options);
  detail::BoostTracer tracer(trace);
  tracer << object;
  if (trace.has_error()) return trace.finish();

  // Boost tracks a class if any code in the program saves it through a pointer to that kind of archive.
  detail::ByteCounter real;
  trace.within(detail::Trace::value_of(object), [&] {
    trace.excuse_members();
    boost::archive::binary_oarchive archive(real);
    archive << object;
  });
  if (!trace.has_error() && real.bytes != trace.total_bytes()) {
    trace.report(Code::estimated_size,
                 "the real archive has " + std::to_string(real.bytes) + " bytes, and its members account for " +
                     std::to_string(trace.total_bytes()),
                 "include <shipscan/boost.hpp> wherever these classes are exported, or saved through pointers");
    if (real.bytes > trace.total_bytes()) trace.add_bytes(real.bytes - trace.total_bytes());
  }
  return trace.finish();
}

/// Makes pack() ship every `T` through the serialize() that it has for Boost. It needs a default constructor.
template <typename T>
void use_boost() {
  const auto save = [](const void* value) {
    std::stringbuf buffer;
    boost::archive::binary_oarchive archive(buffer);
    archive << detail::codable<T>(value);
    return std::make_shared<std::string>(std::move(buffer).str());
  };
  const auto load = [](const detail::Storage& storage, void* saved) {
    T* value = static_cast<T*>(storage.at);
    boost::serialization::access::construct(value);
    std::stringbuf buffer(std::move(*static_cast<std::string*>(saved)));
    boost::archive::binary_iarchive archive(buffer);
    archive >> *value;
  };
  detail::declare_codec(
      {detail::layout_of<T>(), detail::layout_of<std::string>(), std::is_polymorphic_v<T>, save, load});
}

}  // namespace shipscan
