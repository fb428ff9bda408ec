#include <gtest/gtest.h>
#include <hdf5.h>

#include "support/reports.hpp"
#include "support/shipping.hpp"

namespace shipscan::test {
namespace {

struct Table {
  hid_t access = H5P_DEFAULT;
  hid_t file = H5I_INVALID_HID;
  hid_t space = H5S_ALL;
  hid_t type = H5I_INVALID_HID;
  hid_t dataset = H5I_INVALID_HID;
};

TEST(Hdf5, WhatTheProgramOpensOrCreatesIsAHandle) {
  Table table;
  table.access = H5Pcreate(H5P_FILE_ACCESS);
  table.type = H5Tcopy(H5T_NATIVE_DOUBLE);  // These two have the first ids after the predefined ones.
  H5Pset_fapl_core(table.access, 4096, false);
  table.file = H5Fcreate("in-memory.h5", H5F_ACC_TRUNC, H5P_DEFAULT, table.access);
  table.space = H5Screate(H5S_SCALAR);
  table.dataset = H5Dcreate2(table.file, "loss", table.type, table.space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  EXPECT_EQ(findings(table, {.name = "x"}),
            "file-handle x.access; file-handle x.file; file-handle x.space; file-handle x.type; file-handle x.dataset");

  const hid_t file = table.file;
  const Report report = scan([file] { return file; });
  ASSERT_EQ(summary(report), "file-handle task.file");
  EXPECT_TRUE(report.findings()[0].message.starts_with("an HDF5 identifier"));
  for (const hid_t id : {table.dataset, table.space, table.file, table.type, table.access}) H5Idec_ref(id);
}

TEST(Hdf5, ConstantsArrive) {
  const Table table{.dataset = H5S_PLIST};
  const auto task = [table] {
    return text(table.access == H5P_DEFAULT, table.file, table.space == H5S_ALL, table.dataset == H5S_PLIST);
  };
  EXPECT_EQ(run_elsewhere(task), "1 -1 1 1");
}

TEST(Hdf5, PredefinedObjectsWorkInAProcessThatHasNotUsedTheLibraryYet) {
  const hid_t number = H5T_NATIVE_DOUBLE;
  const hid_t label = H5T_STD_I16BE;
  const hid_t reference = H5T_STD_REF;
  const hid_t kind = H5P_DATASET_CREATE;
  const hid_t defaults = H5P_FILE_ACCESS_DEFAULT;
  const auto task = [number, label, reference, kind, defaults] {
    const std::size_t size = H5Tget_size(number);
    return text(size, number == H5T_NATIVE_DOUBLE, label == H5T_STD_I16BE, reference == H5T_STD_REF,
                kind == H5P_DATASET_CREATE, defaults == H5P_FILE_ACCESS_DEFAULT);
  };
  EXPECT_EQ(run_elsewhere(task), "8 1 1 1 1 1");
}

}  // namespace
}  // namespace shipscan::test
