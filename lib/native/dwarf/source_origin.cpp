#include "native/dwarf/source_origin.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <system_error>

namespace shipscan::dwarf {
namespace {

// The debug info does not say which headers were system headers, so they are known by where they live.
constexpr auto kLibraryFolders = std::to_array<std::string_view>({
    "/usr/include/",
    "/usr/local/include/",
    "/usr/local/cuda",
    "/include/c++/",
    "/lib/gcc/",
    "/lib/clang/",
    "/site-packages/",
    "/dist-packages/",
    "/libtorch/include/",
    "/include/torch/",
    "/include/ATen/",
    "/include/c10/",
    "/_deps/",
    "/vcpkg_installed/",
    "/.conan/",
    "/.conan2/",
    "/opt/spack/",
    "/nix/store/",
});

bool in_conda_environment(const std::string& file) {
  const std::size_t include = file.find("/include/");
  if (include == std::string::npos) return false;
  // The include folder lies up to three levels down: <environment>/<target>/sysroot/usr/include.
  std::filesystem::path prefix = file.substr(0, include);
  std::error_code error;
  for (int level = 0; level <= 3; ++level, prefix = prefix.parent_path()) {
    if (std::filesystem::exists(prefix / "conda-meta", error)) return true;
  }
  return false;
}

}  // namespace

bool is_library_name(std::string_view name) {
  constexpr auto kScopes = std::to_array<std::string_view>(
      {"absl::", "arma::", "boost::", "cv::", "Eigen::", "google::protobuf::", "Kokkos::", "shipscan::detail::"});
  return std::ranges::any_of(kScopes, [name](std::string_view scope) { return name.starts_with(scope); });
}

bool is_library_file(const std::string& file) {
  const auto holds = [&file](std::string_view folder) { return file.find(folder) != std::string::npos; };
  return std::ranges::any_of(kLibraryFolders, holds) || in_conda_environment(file);
}

}  // namespace shipscan::dwarf
