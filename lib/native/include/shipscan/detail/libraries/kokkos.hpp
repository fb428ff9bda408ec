// Kokkos views of the host's memory. Copies of one view still share it when they arrive. It names Kokkos only in
// templates, and relies on libraries.hpp to have seen its header.
#pragma once

#include <shipscan/detail/collection.hpp>

#include <array>
#include <string>

namespace Kokkos {
template <class DataType, class... Properties>
class View;
class HostSpace;
struct LayoutLeft;
struct LayoutRight;
struct LayoutStride;
}  // namespace Kokkos

namespace shipscan::detail {

template <typename View>
struct KokkosAccess {
  using Type = View;
  using Element = typename View::non_const_value_type;
  using Layout = typename View::array_layout;
  static constexpr Collection::Kind kKind = Collection::Kind::buffer;
  static constexpr bool kStrided = std::is_same_v<Layout, Kokkos::LayoutStride>;
  static constexpr bool kSupported =
      std::is_same_v<typename View::memory_space, Kokkos::HostSpace> && !View::memory_traits::is_unmanaged &&
      std::is_trivially_copyable_v<Element> && std::is_void_v<typename View::traits::specialize> &&
      (kStrided || std::is_same_v<Layout, Kokkos::LayoutLeft> || std::is_same_v<Layout, Kokkos::LayoutRight>);

  struct Settings {
    Layout layout;
    std::size_t allocated;
    std::array<char, 128> label;
  };

  static bool borrows(const View& view) { return view.data() != nullptr && view.use_count() == 0; }

  static Settings save(const View& view) {
    if (!kStrided && view.span() != view.size()) {
      fail("this view has gaps between its rows; deep_copy it into a view of its own");
    }
    Settings settings{view.layout(), view.use_count() > 0, {}};
    view.label().copy(settings.label.data(), settings.label.size() - 1);
    return settings;
  }

  // Some versions round the span of a strided view up, past the end of its memory.
  static bool list(const View& view, const BlockSink& sink) {
    std::size_t last = 0;
    for (unsigned axis = 0; axis != View::traits::rank; ++axis) last += (view.extent(axis) - 1) * view.stride(axis);
    return view.data() == nullptr || view.size() == 0 || sink(view.data(), last + 1);
  }

  static void construct(void* object, std::size_t /*count*/, const Settings& settings) {
    View& view = *::new (object) View();
    if (settings.allocated != 0)
      view = typename View::non_const_type(std::string(settings.label.data()), settings.layout);
  }

  static void share(void* object, const View& first, const Settings& /*the same*/) { ::new (object) View(first); }
};

}  // namespace shipscan::detail

SHIPSCAN_DETAIL_WATCH((typename D, typename... P), (Kokkos::View<D, P...>),
                      shipscan::detail::SupportCollection<shipscan::detail::KokkosAccess<Kokkos::View<D, P...>>>)
