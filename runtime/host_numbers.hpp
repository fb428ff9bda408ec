// Numbers in host memory, as MPI reduces them.
#pragma once

#include <shipscan/worker.hpp>

#include <array>
#include <cstddef>

#include "runtime/mpi.hpp"

namespace shipscan::runtime {

struct HostNumber {
  MPI_Datatype type;
  std::size_t size;
};

inline HostNumber host_number(detail::Number number) {
  // In the order of Number. Half precision has been widened by now.
  static const std::array<HostNumber, 12> numbers{{{MPI_INT8_T, 1},
                                                   {MPI_UINT8_T, 1},
                                                   {MPI_INT16_T, 2},
                                                   {MPI_UINT16_T, 2},
                                                   {MPI_INT32_T, 4},
                                                   {MPI_UINT32_T, 4},
                                                   {MPI_INT64_T, 8},
                                                   {MPI_UINT64_T, 8},
                                                   {MPI_DATATYPE_NULL, 2},
                                                   {MPI_DATATYPE_NULL, 2},
                                                   {MPI_FLOAT, 4},
                                                   {MPI_DOUBLE, 8}}};
  return numbers.at(static_cast<std::size_t>(number));
}

}  // namespace shipscan::runtime
