// Lets the types of other libraries travel: Abseil's and Boost's containers, Eigen's sparse matrices, cv::Mat,
// Armadillo and Kokkos. It covers the libraries whose headers have been included so far, and includes none that has
// not.
//
// <shipscan/shipscan.hpp> includes it. Include it again after a library's header that comes later; with Clang, also
// before the first class or variable that holds one of these types. Define SHIPSCAN_NO_LIBRARIES to do without.
//
// It has no include guard, since each inclusion may find more.
#ifndef SHIPSCAN_NO_LIBRARIES

#include <shipscan/detail/libraries/abseil.hpp>
#include <shipscan/detail/libraries/boost.hpp>
#include <shipscan/detail/libraries/standard.hpp>

#ifdef EIGEN_SPARSEVECTOR_H
#include <shipscan/detail/libraries/eigen_sparse.hpp>
#endif
#ifdef OPENCV_CORE_MAT_HPP
#include <shipscan/detail/libraries/opencv.hpp>
#endif
#ifdef ARMA_INCLUDES
#include <shipscan/detail/libraries/armadillo.hpp>
#endif
#ifdef KOKKOS_VIEW_HPP
#include <shipscan/detail/libraries/kokkos.hpp>
#endif

#endif
