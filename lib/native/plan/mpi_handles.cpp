#include "native/plan/mpi_handles.hpp"

#include <array>
#include <cstdint>
#include <string_view>

#include "native/abi/memory.hpp"

namespace shipscan::native {
namespace {

struct MpiKind {
  std::string_view mpich;     // The typedef of an int. For a file, the class that it points at.
  std::string_view open_mpi;  // The classes that the handle points at.
  std::string_view standard_abi;
  std::string_view message;
  std::string_view help;
  Code code = Code::connection;
};

constexpr auto kMpiKinds = std::to_array<MpiKind>({
    {"MPI_Comm", "ompi_communicator_t", "MPI_ABI_Comm", "an MPI communicator cannot leave its process",
     "create it on the workers, as with MPI_Comm_split; MPI_COMM_WORLD, MPI_COMM_SELF and MPI_COMM_NULL can be "
     "shipped"},
    {"MPI_Request", "ompi_request_t", "MPI_ABI_Request", "an MPI request cannot leave its process",
     "complete it with MPI_Wait before shipping, or free a persistent one with MPI_Request_free"},
    {"MPI_Win", "ompi_win_t", "MPI_ABI_Win", "an MPI window cannot leave its process",
     "ship the data, and create the window on the workers; until then, let it hold MPI_WIN_NULL"},
    {"MPI_Group", "ompi_group_t", "MPI_ABI_Group", "an MPI group cannot leave its process",
     "ship the list of ranks, and call MPI_Group_incl on the worker"},
    {"MPI_Datatype", "ompi_datatype_t", "MPI_ABI_Datatype", "a derived MPI datatype cannot leave its process",
     "build and commit it on the worker; predefined ones, such as MPI_DOUBLE, can be shipped"},
    {"MPI_Op", "ompi_op_t", "MPI_ABI_Op", "a user-defined MPI operation cannot leave its process",
     "ship the function, and call MPI_Op_create on the worker; predefined ones, such as MPI_SUM, can be shipped"},
    {"MPI_Info", "ompi_info_t", "MPI_ABI_Info", "an MPI info object cannot leave its process",
     "ship its keys and values as strings, and call MPI_Info_create on the worker"},
    {"MPI_Errhandler", "ompi_errhandler_t", "MPI_ABI_Errhandler",
     "a user-defined MPI error handler cannot leave its process",
     "ship the function, and create the handler on the worker"},
    {"MPI_Message", "ompi_message_t", "MPI_ABI_Message", "a matched MPI message cannot leave its process",
     "receive it with MPI_Mrecv, and ship the data"},
    {"MPI_Session", "ompi_instance_t", "MPI_ABI_Session", "an MPI session cannot leave its process",
     "call MPI_Session_init on the worker"},
    {"ADIOI_FileD", "ompi_file_t", "MPI_ABI_File", "an open MPI file cannot leave its process",
     "ship the path, and call MPI_File_open on the workers", Code::file_handle},
});

// The top two bits say where the object is: 0 for a null handle, 1 for a built-in one, 2 and 3 for one in a table of
// this process. The table of datatypes always starts with the five pairs, MPI_FLOAT_INT to MPI_LONG_DOUBLE_INT.
// MPI_Comm_group can give a built-in group, which stands for the processes of this job only.
bool is_mpich_object(const void* handle) {
  constexpr std::uint64_t kFirstInTable = 0x8000'0000;
  constexpr std::uint64_t kFirstPair = 0x8c00'0000;
  constexpr std::uint64_t kPairs = 5;
  constexpr std::uint64_t kEmptyGroup = 0x4800'0000;
  constexpr unsigned kIndexBits = 26;
  const std::uint64_t value = abi::load_unsigned(abi::address_of(handle), sizeof(std::uint32_t));
  if (value >> kIndexBits == kEmptyGroup >> kIndexBits) return value != kEmptyGroup;
  return value >= kFirstInTable && value - kFirstPair >= kPairs && value != UINT32_MAX;
}

}  // namespace

std::vector<HandleRow> mpi_handle_rows() {
  constexpr std::uintptr_t kLastAbiConstant = 4095;  // The standard keeps the first page for predefined handles.
  std::vector<HandleRow> rows;
  for (const MpiKind& kind : kMpiKinds) {
    const auto add = [&](std::string_view name) -> HandleRow& {
      return rows.emplace_back(HandleRow{{name}, kind.code, kind.message, kind.help});
    };
    add(kind.open_mpi).predefined_in_image = true;
    add(kind.standard_abi).last_constant = kLastAbiConstant;
    add(kind.mpich).test =
        kind.code == Code::file_handle ? HandleTest{} : HandleTest{is_mpich_object, sizeof(std::uint32_t)};
  }
  return rows;
}

}  // namespace shipscan::native
