// Armadillo's matrices, vectors and cubes, and its sparse matrices.
#pragma once

#include <shipscan/codec.hpp>
#include <shipscan/detail/collection.hpp>

#include <armadillo>
#include <array>
#include <string>
#include <vector>

namespace shipscan::detail {

template <typename Dense>
struct ArmadilloAccess {
  using Type = Dense;
  using Element = typename Dense::elem_type;
  using Settings = std::array<arma::uword, 3>;  // The third of a matrix says if it is really a row or a column.
  static constexpr Collection::Kind kKind = Collection::Kind::buffer;
  static constexpr bool kSupported = std::is_trivially_copyable_v<Element>;
  static constexpr bool kIsCube = requires(const Dense& dense) { dense.n_slices; };

  // That of a fixed size has its memory in a derived class.
  static bool borrows(const Dense& dense) { return dense.mem_state != 0; }

  static Settings save(const Dense& dense) {
    Settings shape{dense.n_rows, dense.n_cols, 1};
    if constexpr (kIsCube) {
      shape[2] = dense.n_slices;
    } else {
      shape[2] = dense.vec_state;
    }
    return shape;
  }

  static bool list(const Dense& dense, const BlockSink& sink) { return sink(dense.memptr(), dense.n_elem); }

  static void construct(void* object, std::size_t /*count*/, const Settings& shape) {
    if constexpr (kIsCube) {
      ::new (object) Dense(shape[0], shape[1], shape[2], arma::fill::none);
    } else {
      const Dense& dense = *::new (object) Dense(shape[0], shape[1], arma::fill::none);
      arma::access::rw(dense.vec_state) = static_cast<arma::uhword>(shape[2]);
    }
  }

  static std::string describe(const Dense& dense) {
    const Settings shape = save(dense);
    return std::to_string(shape[0]) + " x " + std::to_string(shape[1]) +
           (kIsCube ? " x " + std::to_string(shape[2]) : "");
  }
};

// It keeps its elements in two forms, which it brings into line as it is read.
template <typename T>
struct ArmadilloSparseCodec {
  struct Saved {
    arma::uword rows;
    arma::uword columns;
    std::vector<arma::uword> places;
    std::vector<T> values;
  };

  static Saved save(const arma::SpMat<T>& sparse) {
    Saved saved{sparse.n_rows, sparse.n_cols, {}, {}};
    for (auto element = sparse.begin(); element != sparse.end(); ++element) {
      saved.places.insert(saved.places.end(), {element.row(), element.col()});
      saved.values.push_back(*element);
    }
    return saved;
  }

  static arma::SpMat<T> load(const Saved& saved) {
    const arma::umat places(saved.places.data(), 2, saved.values.size());
    return {places, arma::Col<T>(saved.values), saved.rows, saved.columns};
  }
};

template <typename Dense>
using SupportArmadillo = SupportCollection<ArmadilloAccess<Dense>>;

#ifdef __clang__  // Armadillo's own header instantiates these, before they can be watched.
template <typename... T>
inline constexpr bool kSupportsArmadilloOf = !(
    (register_and_refuse<SupportArmadillo<arma::Mat<T>>>() || register_and_refuse<SupportArmadillo<arma::Col<T>>>() ||
     register_and_refuse<SupportArmadillo<arma::Row<T>>>() || register_and_refuse<SupportArmadillo<arma::Cube<T>>>()) ||
    ...);
static_assert(kSupportsArmadilloOf<double, float, arma::uword, arma::sword, arma::cx_double, arma::cx_float, arma::u8>);
static_assert(!register_and_refuse<SupportCodec<arma::sp_mat, ArmadilloSparseCodec<double>>>());
#endif

}  // namespace shipscan::detail

SHIPSCAN_DETAIL_WATCH((typename T), (arma::Mat<T>), shipscan::detail::SupportArmadillo<arma::Mat<T>>)
SHIPSCAN_DETAIL_WATCH((typename T), (arma::Col<T>), shipscan::detail::SupportArmadillo<arma::Col<T>>)
SHIPSCAN_DETAIL_WATCH((typename T), (arma::Row<T>), shipscan::detail::SupportArmadillo<arma::Row<T>>)
SHIPSCAN_DETAIL_WATCH((typename T), (arma::Cube<T>), shipscan::detail::SupportArmadillo<arma::Cube<T>>)
SHIPSCAN_TEMPLATE_CODEC((typename T), (arma::SpMat<T>), shipscan::detail::ArmadilloSparseCodec<T>);
