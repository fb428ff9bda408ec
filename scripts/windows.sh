# The Windows wheel and its tests under Wine. `./dev` reads this file from the project's root.

windows_tools() {
  local tools=$state/windows-tools
  if [[ ! -d $tools ]]; then
    scripts/unpack-debian-packages "$tools.part" g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine64
    # What installing them would have done. Wine loads zlib only with its own mark in the header.
    ln -sf wineserver64 "$tools.part/usr/lib/wine/wineserver"
    local zlib=$tools.part/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
    cp "$tools.part/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
    printf 'Wine builtin DLL' | dd of="$zlib" bs=32 seek=2 conv=notrunc,sync status=none
    mv "$tools.part" "$tools"
  fi
  create windows-build "{channels: [conda-forge], dependencies: [python=3.12, cmake, ninja, nanobind=2.12, nlohmann_json, python-build, scikit-build-core]}"
  export WINDOWS_PYTHON=$state/windows-python
  CONDA_SUBDIR=win-64 CONDA_OVERRIDE_WIN=10 \
    create windows-python "{channels: [conda-forge], dependencies: [python=3.12, cloudpickle, colorama, dill, pip, pytest, setuptools]}"
  if [[ -d $WINDOWS_PYTHON/lib/python3.12 ]]; then # Pure packages were put where Linux has them.
    cp -r "$WINDOWS_PYTHON"/lib/python3.12/site-packages "$WINDOWS_PYTHON/Lib"
    rm -r "${WINDOWS_PYTHON:?}/lib"
  fi
}

# Puts the wheel into this folder.
package_for_windows() {
  local build=$state/windows-build
  windows_tools
  # Only these headers, since the others in that environment are Linux's.
  mkdir -p build/windows/include
  ln -sfn "$build/include/nlohmann" build/windows/include/nlohmann
  env -u CXX -u CMAKE_PREFIX_PATH PATH="$build/bin:$state/windows-tools/usr/bin:$PATH" \
    _PYTHON_HOST_PLATFORM=win-amd64 SETUPTOOLS_EXT_SUFFIX=.cp312-win_amd64.pyd \
    python -m build --wheel --no-isolation --skip-dependency-check --outdir "$1" -Cbuild-dir=build/windows \
    "-Ccmake.args=--toolchain=$root/cmake/mingw.cmake" \
    -Ccmake.define.NB_SUFFIX=.cp312-win_amd64.pyd -Ccmake.define.NB_SUFFIX_S=.pyd \
    "-Ccmake.define.NLOHMANN_JSON_INCLUDE_DIR=$root/build/windows/include" \
    "-Ccmake.define.Python_INCLUDE_DIR=$WINDOWS_PYTHON/include" \
    "-Ccmake.define.Python_LIBRARY=$WINDOWS_PYTHON/libs/python312.lib"
}

# Installs the wheel into a virtual environment whose path has a space and letters of no Windows code page.
test_under_wine() {
  local folder=$root/build/windows-tests
  local environment="$folder/env é Ж 数"
  rm -rf "$folder"
  CMAKE_BUILD_PARALLEL_LEVEL=$(job_count) package_for_windows "$folder" >&2
  scripts/in-wine "$state" "$WINDOWS_PYTHON/python.exe" -m venv --system-site-packages --without-pip "Z:$environment"
  scripts/in-wine "$state" "$environment/Scripts/python.exe" -m pip install --quiet --no-index Z:"$(echo "$folder"/*.whl)"
  # On a copy, since Linux's Python would take the bytecode that this one leaves beside the tests.
  tar --create --exclude=__pycache__ pyproject.toml tests | tar --extract --directory "$folder"
  cd "$folder"
  "$root/scripts/in-wine" "$state" "$environment/Scripts/python.exe" -m pytest -q @tests/python/platforms/portable.txt \
    "${pytest_arguments[@]}"
}
