# What can be tried for macOS on Linux. `./dev` reads this file from the project's root.

# The portable tests with libc++, and with the Python layer that macOS gets in the place of Linux's.
test_as_on_macos() {
  local library=$state/libcxx package=$root/build/libcxx-package
  create libcxx "{channels: [conda-forge], dependencies: ['libcxx-devel>=22.1,<22.2']}"
  cmake --preset extension -B build/libcxx --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS_RELEASE=-O0 \
    "-DCMAKE_CXX_FLAGS=-nostdinc++ -isystem $library/include/c++/v1" \
    -DCMAKE_{EXE,MODULE}_LINKER_FLAGS="-stdlib=libc++ -L$library/lib -Wl,-rpath,$library/lib" >/dev/null
  cmake --build build/libcxx --parallel "$(job_count)" --target _walker shipscan_command
  rm -rf "$package"
  mkdir "$package"
  cp -rL build/libcxx/python/shipscan "$package"
  echo "from shipscan._platform.posix import Posix as Linux" >"$package/shipscan/_platform/linux.py"
  PYTHONPATH=$package PATH=$package/shipscan/_bin:$PATH run_pytest "" @tests/python/platforms/portable.txt
}
