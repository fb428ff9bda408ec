// Lets the types of other libraries travel: Abseil's and Boost's containers, Eigen's sparse matrices, cv::Mat,
// Armadillo and Kokkos. It covers the libraries whose headers have been included so far, and includes none that has
// not.
//
// <shipscan/shipscan.hpp> does the same, but covers Abseil and OpenCV only if SHIPSCAN_LINKED_LIBRARIES is defined, as
// it is by the CMake target. Include this after a library's header that comes later; with Clang, also before the first
// class or variable that holds one of these types.
//
// It has no include guard, since each inclusion may find more.
#include <shipscan/detail/libraries/abseil.hpp>
#include <shipscan/detail/libraries/self_contained.hpp>

#ifdef OPENCV_CORE_MAT_HPP
#include <shipscan/detail/libraries/opencv.hpp>
#endif
