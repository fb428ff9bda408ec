#include <Eigen/SparseCore>
#include <Eigen/StdVector>
#include <armadillo>
#include <opencv2/core.hpp>

#include "arrivals/trips.hpp"

namespace shipscan::test {
namespace {

template <typename Sparse>
Sparse graph(bool compressed) {
  Sparse made(50, 40);
  for (int i = 0; i < 30; ++i) made.insert(i, i * 7 % 20) = static_cast<typename Sparse::Scalar>(i + 1);
  if (compressed) made.makeCompressed();
  return made;
}

TEST(EigenSparse, MatricesArriveAndTakeMoreEntries) {
  const auto use = [](auto& sparse) {
    const bool compressed = sparse.isCompressed();
    for (int i = 0; i < 40; ++i) sparse.coeffRef(49 - i, i) += 2;
    return text(compressed, sparse.nonZeros(), sparse.toDense());
  };
  arrives([] { return graph<Eigen::SparseMatrix<double>>(false); }, use);
  arrives([] { return graph<Eigen::SparseMatrix<float, Eigen::RowMajor, long>>(true); }, use);
  arrives([] { return Eigen::SparseMatrix<double>(); }, [](auto& none) { return text(none.rows(), none.nonZeros()); });
  const auto vector = [] {
    Eigen::SparseVector<double> made(100);
    made.insert(7) = 3;
    return made;
  };
  arrives(vector, [](auto& sparse) { return text(sparse.size(), sparse.coeffRef(9) += 1, sparse.sum()); });
  arrives([] { return std::vector<Eigen::Vector4f, Eigen::aligned_allocator<Eigen::Vector4f>>(3, {1, 2, 3, 4}); },
          [](auto& points) { return text(points.emplace_back(points[2] * 2).sum()); });
  EXPECT_EQ(scan(graph<Eigen::SparseMatrix<double>>(true)).tree().detail, "50 x 40, 30 stored");
}

cv::Mat image() {
  cv::Mat made(48, 64, CV_8UC3);
  cv::RNG(1).fill(made, cv::RNG::UNIFORM, 0, 255);
  return made;
}

TEST(OpenCv, MatricesArrive) {
  const auto use = [](auto& mat) {
    return text(mat.dims, mat.type(), mat.total(), mat.isContinuous(), cv::sum(mat += 1));
  };
  arrives(image, use);
  arrives([] { return image()(cv::Rect(3, 5, 10, 7)); }, use);
  arrives([] { return cv::Mat(std::vector{3, 4, 5}, CV_32F, 2); }, use);
  arrives([] { return cv::Mat_<double>(4, 4, 0.5); }, use);
  arrives([] { return std::vector{cv::Mat(), cv::Mat(0, 4, CV_32F)}; },
          [](auto& empty) { return text(empty[0].dims, empty[1].cols, empty[1].type()); });
  arrives([] { return cv::RNG(5); }, [](auto& random) { return text(random.next()); });
  arrives([] { return cv::makePtr<cv::Matx33d>(cv::Matx33d::eye()); }, [](auto& eye) { return text(*eye); });
}

TEST(OpenCv, MatricesThatShareABufferStillDoAndItIsSentOnce) {
  const auto both = [] {
    const cv::Mat whole = image();
    return std::tuple(whole(cv::Rect(3, 5, 10, 7)), whole, whole.ptr(6));
  };
  arrives(both, [](auto& all) {
    auto& [part, whole, row] = all;
    part.setTo(7);
    return text(cv::sum(whole), int{row[9]}, part.adjustROI(9, 0, 0, 0).rows);
  });
  EXPECT_LT(payload(both()), image().total() * 3 * 11 / 10);
}

TEST(OpenCv, AMatrixOverOtherMemoryTravelsOnlyWithThat) {
  struct Frame {
    std::vector<float> pixels = std::vector<float>(12, 3);
    cv::Mat header{3, 4, CV_32F, pixels.data()};
  };
  arrives([] { return std::make_unique<Frame>(); },
          [](auto& frame) { return text(cv::sum(frame->header += 1), frame->pixels[5]); });
  is_refused(Frame().header, "ship what owns them");
  is_refused(cv::SparseMat(image()));
}

TEST(Armadillo, MatricesArriveSmallAndLarge) {
  const auto use = [](auto& dense) {
    std::string before = text(dense);
    dense.set_size(arma::size(dense) * 3);
    return before;
  };
  arrives([] { return arma::mat(20, 10, arma::fill::randu).fill(3); }, use);
  arrives([] { return arma::fmat(2, 2, arma::fill::eye); }, use);
  arrives([] { return arma::linspace(0, 1, 40); }, [](auto& column) { return text(column, column.vec_state); });
  arrives([] { return arma::urowvec{1, 2, 3}; }, [](auto& row) { return text(row); });
  arrives([] { return arma::cube(4, 5, 6, arma::fill::ones); }, [](auto& cube) { return text(cube.slice(5) *= 2); });
  arrives([] { return arma::mat::fixed<5, 5>(arma::fill::eye); }, [](auto& fixed) { return text(fixed *= 2); });
  arrives([] { return arma::speye(30, 20); }, [](auto& sparse) { return text(sparse(4, 7) = 2, arma::mat(sparse)); });
}

TEST(Armadillo, WhatPointsElsewhereIsRefused) {
  std::vector<double> memory(40);
  is_refused(arma::mat(memory.data(), 5, 8, false), "ship what owns them");
  is_refused(arma::field<arma::vec>(20));
}

}  // namespace
}  // namespace shipscan::test
