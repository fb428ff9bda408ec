// The libraries whose support needs no symbol that a program with their headers could lack. It is read at each
// inclusion.
#include <shipscan/detail/libraries/boost.hpp>
#include <shipscan/detail/libraries/standard.hpp>

#ifdef EIGEN_SPARSEVECTOR_H
#include <shipscan/detail/libraries/eigen_sparse.hpp>
#endif
#ifdef ARMA_INCLUDES
#include <shipscan/detail/libraries/armadillo.hpp>
#endif
#ifdef KOKKOS_VIEW_HPP
#include <shipscan/detail/libraries/kokkos.hpp>
#endif
