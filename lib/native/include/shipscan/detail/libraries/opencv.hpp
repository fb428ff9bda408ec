// cv::Mat. Its whole buffer travels, once for all the matrices that share it, so a region of interest stays one.
#pragma once

#include <shipscan/detail/collection.hpp>

#include <array>
#include <opencv2/core/mat.hpp>
#include <string>

namespace shipscan::detail {

struct OpenCvAccess {
  using Type = cv::Mat;
  using Element = unsigned char;
  static constexpr Collection::Kind kKind = Collection::Kind::buffer;
  static constexpr bool kSupported = true;
  static constexpr std::size_t kMostDimensions = 8;

  struct Settings {
    int flags;
    int dimensions;
    std::array<int, kMostDimensions> sizes;
    std::array<std::size_t, kMostDimensions> steps;
    std::ptrdiff_t first;  // These three count from the start of the buffer.
    std::ptrdiff_t end;
    std::ptrdiff_t limit;
  };

  static bool borrows(const cv::Mat& mat) { return mat.u == nullptr && mat.data != nullptr; }

  static Settings save(const cv::Mat& mat) {
    const auto dimensions = static_cast<std::size_t>(mat.dims);
    if (dimensions > kMostDimensions) fail("this matrix has more than 8 dimensions; reshape it");
    const uchar* start = mat.datastart;
    Settings settings{mat.flags, mat.dims, {}, {}, mat.data - start, mat.dataend - start, mat.datalimit - start};
    for (std::size_t i = 0; i < dimensions; ++i) {
      settings.sizes[i] = mat.size[static_cast<int>(i)];
      settings.steps[i] = mat.step[static_cast<int>(i)];
    }
    return settings;
  }

  static bool list(const cv::Mat& mat, const BlockSink& sink) {
    return mat.u == nullptr || sink(mat.datastart, static_cast<std::size_t>(mat.datalimit - mat.datastart));
  }

  static void construct(void* object, std::size_t bytes, const Settings& settings) {
    constexpr std::size_t kRow = 64;  // A dimension is an int, and a buffer can be longer than that.
    if (bytes > 0) return share(object, cv::Mat(static_cast<int>((bytes + kRow - 1) / kRow), kRow, CV_8U), settings);
    cv::Mat& empty = *::new (object) cv::Mat();
    if (settings.dimensions > 0) empty.create(settings.dimensions, settings.sizes.data(), CV_MAT_TYPE(settings.flags));
    empty.flags = settings.flags;
  }

  static void share(void* object, const cv::Mat& first, const Settings& settings) {
    uchar* start = first.u->data;
    cv::Mat& mat = *::new (object) cv::Mat(settings.dimensions, settings.sizes.data(), CV_MAT_TYPE(settings.flags),
                                           start + settings.first, settings.steps.data());
    mat.flags = settings.flags;
    mat.datastart = start;
    mat.dataend = start + settings.end;
    mat.datalimit = start + settings.limit;
    mat.u = first.u;
    mat.addref();
  }

  static std::string describe(const cv::Mat& mat) {
    std::string shape;
    for (int i = 0; i < mat.dims; ++i) shape += std::to_string(mat.size[i]) + " x ";
    return shape + std::to_string(mat.channels());
  }
};

static_assert(!register_and_refuse<SupportCollection<OpenCvAccess>>());

}  // namespace shipscan::detail
