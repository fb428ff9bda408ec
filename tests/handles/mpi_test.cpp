// Built against Open MPI, MPICH, and MPICH's library for the standard ABI.
#include <gtest/gtest.h>
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

void start_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  MPI_Init(nullptr, nullptr);
  std::atexit([] { MPI_Finalize(); });
}

// NOLINTBEGIN(readability-non-const-parameter): MPI's signatures
void keep_first(void* /*in*/, void* /*out*/, int* /*count*/, MPI_Datatype* /*type*/) {}
void ignore_error(MPI_Comm* /*comm*/, int* /*code*/, ...) {}  // NOLINT(modernize-avoid-variadic-functions)
// NOLINTEND(readability-non-const-parameter)

struct Exchange {
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Op merge = MPI_OP_NULL;
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Errhandler on_error = MPI_ERRHANDLER_NULL;
  MPI_Message matched = MPI_MESSAGE_NULL;
  MPI_Session session = MPI_SESSION_NULL;
  MPI_File output = MPI_FILE_NULL;

  [[nodiscard]] bool is_null() const {
    return team == MPI_COMM_NULL && pending == MPI_REQUEST_NULL && window == MPI_WIN_NULL && group == MPI_GROUP_NULL &&
           row == MPI_DATATYPE_NULL && merge == MPI_OP_NULL && hints == MPI_INFO_NULL &&
           on_error == MPI_ERRHANDLER_NULL && matched == MPI_MESSAGE_NULL && session == MPI_SESSION_NULL &&
           output == MPI_FILE_NULL;
  }
};

class Mpi : public testing::Test {
  void SetUp() override { start_mpi(); }
};

TEST_F(Mpi, EachHandleIsOneFindingUntilItIsFreedAndThenArrivesAsNull) {
  Exchange all;
  int sent = 7;
  int received = 0;
  void* memory = nullptr;
  MPI_Request sending = MPI_REQUEST_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &all.team);
  MPI_Recv_init(&received, 1, MPI_INT, 0, 1, all.team, &all.pending);
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, all.team, static_cast<void*>(&memory), &all.window);
  MPI_Comm_group(all.team, &all.group);
  MPI_Type_contiguous(3, MPI_DOUBLE, &all.row);
  MPI_Op_create(keep_first, 1, &all.merge);
  MPI_Info_create(&all.hints);
  MPI_Comm_create_errhandler(ignore_error, &all.on_error);
  MPI_Isend(&sent, 1, MPI_INT, 0, 2, all.team, &sending);
  MPI_Mprobe(0, 2, all.team, &all.matched, MPI_STATUS_IGNORE);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &all.session);
  ASSERT_EQ(MPI_File_open(all.team, "/dev/shm/output", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                          MPI_INFO_NULL, &all.output),
            MPI_SUCCESS);

  const Report report = scan(all, {.name = "x"});
  EXPECT_EQ(summary(report),
            "connection x.team; connection x.pending; connection x.window; connection x.group; connection x.row; "
            "connection x.merge; connection x.hints; connection x.on_error; connection x.matched; "
            "connection x.session; file-handle x.output");
  const std::array words{"communicator", "request",       "window",  "group",   "datatype", "operation",
                         "info object",  "error handler", "message", "session", "file"};
  for (std::size_t i = 0; i < report.findings().size(); ++i) {
    const std::string& message = report.findings()[i].message;
    EXPECT_NE(message.find(std::string("MPI ") + words.at(i)), std::string::npos) << message;
  }

  MPI_File_close(&all.output);
  MPI_Session_finalize(&all.session);
  MPI_Mrecv(&received, 1, MPI_INT, &all.matched, MPI_STATUS_IGNORE);
  MPI_Wait(&sending, MPI_STATUS_IGNORE);
  MPI_Errhandler_free(&all.on_error);
  MPI_Info_free(&all.hints);
  MPI_Op_free(&all.merge);
  MPI_Type_free(&all.row);
  MPI_Group_free(&all.group);
  MPI_Win_free(&all.window);
  MPI_Request_free(&all.pending);
  MPI_Comm_free(&all.team);
  EXPECT_EQ(run_elsewhere([all] { return text(all.is_null()); }), "1");
}

TEST_F(Mpi, PredefinedHandlesWorkInAnotherProcess) {
  const Exchange predefined{.team = MPI_COMM_WORLD,
                            .group = MPI_GROUP_EMPTY,
                            .row = MPI_DOUBLE_INT,
                            .merge = MPI_MAXLOC,
                            .hints = MPI_INFO_ENV,
                            .on_error = MPI_ERRORS_RETURN,
                            .matched = MPI_MESSAGE_NO_PROC};
  MPI_Comm self = MPI_COMM_SELF;
  MPI_Datatype number = MPI_FLOAT;
  MPI_Datatype last_pair = MPI_LONG_DOUBLE_INT;
  const auto task = [predefined, self, number, last_pair] {
    struct {
      double value;
      int rank;
    } own{2.5, 4}, best{};
    std::array<int, 4> sizes{-1, -1, -1, -1};
    MPI_Comm_set_errhandler(predefined.team, predefined.on_error);
    MPI_Allreduce(&own, &best, 1, predefined.row, predefined.merge, predefined.team);
    MPI_Comm_size(self, sizes.data());
    MPI_Group_size(predefined.group, &sizes[1]);
    MPI_Type_size(number, &sizes[2]);
    MPI_Type_size(last_pair, &sizes[3]);
    return text(best.value, best.rank, sizes[0], sizes[1], sizes[2], sizes[3], predefined.hints == MPI_INFO_ENV,
                predefined.matched == MPI_MESSAGE_NO_PROC);
  };
  EXPECT_EQ(run_elsewhere<start_mpi>(task), "2.5 4 1 0 4 20 1 1");
}

TEST_F(Mpi, ACapturedCommunicatorIsNamed) {
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &team);
  EXPECT_EQ(findings([team] { return team; }), "connection task.team");
  EXPECT_EQ(findings([&team] { return team; }), "connection task.team");
  MPI_Comm_free(&team);
}

TEST_F(Mpi, PendingRequestsAreOneFindingUntilTheyAreWaitedFor) {
  struct Halo {
    MPI_Request sides[2]{};  // NOLINT(modernize-avoid-c-arrays): std::array would lose MPICH's typedef
    std::vector<MPI_Request> corners;
  } halo;
  std::array<int, 2> received{};
  for (int tag = 0; tag < 2; ++tag) MPI_Irecv(&received.at(tag), 1, MPI_INT, 0, tag, MPI_COMM_SELF, &halo.sides[tag]);
  EXPECT_EQ(findings(halo), "connection Halo.sides[*] x2");
  if constexpr (std::is_pointer_v<MPI_Request>) {
    EXPECT_EQ(findings(Halo{{MPI_REQUEST_NULL, MPI_REQUEST_NULL}, {halo.sides[0], halo.sides[1]}}),
              "connection Halo.corners[*] x2");
  }

  for (int tag = 0; tag < 2; ++tag) MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
  std::array<MPI_Status, 2> statuses{};
  MPI_Waitall(2, halo.sides, statuses.data());
  halo.corners.assign(3, MPI_REQUEST_NULL);
  const auto task = [halo, statuses] {
    return text(halo.sides[1] == MPI_REQUEST_NULL, halo.corners.at(2) == MPI_REQUEST_NULL, statuses[1].MPI_TAG);
  };
  EXPECT_EQ(run_elsewhere(task), "1 1 1");
}

}  // namespace
}  // namespace shipscan::test
