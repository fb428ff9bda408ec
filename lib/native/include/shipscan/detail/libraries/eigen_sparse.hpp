// Eigen's sparse matrices and vectors. Their arrays travel as they are, with any gaps that are reserved for insertions.
#pragma once

#include <shipscan/detail/collection.hpp>

#include <Eigen/SparseCore>
#include <string>

namespace shipscan::detail {

template <typename Sparse>
struct EigenSparseAccess {
  using Type = Sparse;
  using Element = unsigned char;
  using Scalar = typename Sparse::Scalar;
  using Index = typename Sparse::StorageIndex;
  static constexpr Collection::Kind kKind = Collection::Kind::buffer;
  static constexpr bool kSupported = std::is_trivially_copyable_v<Scalar>;

  struct Settings {
    Eigen::Index rows;
    Eigen::Index columns;
    Eigen::Index stored;
    Eigen::Index allocated;
    Eigen::Index compressed;
  };

  static Settings save(const Sparse& sparse) {
    return {sparse.rows(), sparse.cols(), sparse.data().size(), sparse.data().allocatedSize(), sparse.isCompressed()};
  }

  static bool list(const Sparse& sparse, const BlockSink& sink) {
    const auto array = [&sink](const auto* first, Eigen::Index count) {
      return first == nullptr || sink(first, static_cast<std::size_t>(count) * sizeof *first);
    };
    return array(sparse.outerIndexPtr(), sparse.outerSize() + 1) &&
           array(sparse.innerNonZeroPtr(), sparse.outerSize()) && array(sparse.innerIndexPtr(), sparse.data().size()) &&
           array(sparse.valuePtr(), sparse.data().size());
  }

  static void construct(void* object, std::size_t /*bytes*/, const Settings& settings) {
    Sparse& sparse = *::new (object) Sparse(settings.rows, settings.columns);
    if constexpr (requires { sparse.uncompress(); }) {
      if (settings.compressed == 0) sparse.uncompress();
    }
    sparse.data().reserve(settings.compressed == 0 ? settings.allocated : settings.stored);
    sparse.data().resize(settings.stored);
  }

  static std::string describe(const Sparse& sparse) {
    return std::to_string(sparse.rows()) + " x " + std::to_string(sparse.cols()) + ", " +
           std::to_string(sparse.data().size()) + " stored";
  }
};

}  // namespace shipscan::detail

SHIPSCAN_DETAIL_WATCH(
    (typename S, int O, typename I), (Eigen::SparseMatrix<S, O, I>),
    shipscan::detail::SupportCollection<shipscan::detail::EigenSparseAccess<Eigen::SparseMatrix<S, O, I>>>)
SHIPSCAN_DETAIL_WATCH(
    (typename S, int O, typename I), (Eigen::SparseVector<S, O, I>),
    shipscan::detail::SupportCollection<shipscan::detail::EigenSparseAccess<Eigen::SparseVector<S, O, I>>>)
