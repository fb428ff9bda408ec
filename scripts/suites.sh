# The suites of `./dev test`, which reads this file from the project's root and inside its environment.

default_suites=(python command files cpp)
further_suites=(plain gcc gcc-builds gcc-asan clang clang-asan tsan mpich openmpi4 slurm demo installs versions windows macos)

# What the suites need of the machine, all of it said before anything is fetched or built.
check_system_tools() {
  local tool tools=(git) missing=()
  [[ " $* " != *" installs "* ]] || tools+=(/usr/bin/{g++,cmake,make,apt-get})
  [[ ! " $* " =~ " "(slurm|windows)" " ]] || tools+=(/usr/bin/apt-get)
  for tool in "${tools[@]}"; do type -P "$tool" >/dev/null || missing+=("$tool"); done
  [[ ${#missing[@]} == 0 ]] || fail "these tests need the system's ${missing[*]}"
}

# Needs the environment's unshare and mount.
check_namespaces() {
  local said
  said=$(unshare --map-root-user --net --mount mount -t tmpfs none /dev/shm 2>&1) ||
    fail "the tests need unprivileged user namespaces, which this machine refuses ($said); see CONTRIBUTING.md"
}

# Runs a command whose programs were built with ASan. A report of ASan's fails it even if no test looks at the
# process that made it. UBSan writes only to stderr, and ends its process with a status that no test expects.
watched() {
  local reports status=0
  reports=$(mktemp -d)
  ASAN_OPTIONS=log_path=$reports/asan:exitcode=99${ASAN_OPTIONS:+:$ASAN_OPTIONS} UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
    LSAN_OPTIONS=suppressions=$root/tests/support/leaks.supp:print_suppressions=0 "$@" || status=$?
  if grep -rlZ 'ERROR: ' "$reports" | xargs -0r head -n 60 | grep . >&2; then status=1; fi
  rm -rf "$reports"
  return "$status"
}

# Python itself is not built with ASan, so the runtime is loaded before it, with libstdc++ for its handling of
# exceptions. Python's objects come from malloc, where ASan sees a reference count that is wrong. Python frees little at
# exit, so a test of its own counts leaks. Open MPI's memory hooks would overwrite ASan's.
with_asan_in_python() {
  LD_PRELOAD="$CONDA_PREFIX/lib/libasan.so $CONDA_PREFIX/lib/libstdc++.so" PYTHONMALLOC=malloc OMPI_MCA_memory=^patcher \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0:malloc_context_size=2:quarantine_size_mb=32 "$@"
}

# Runs the tests under a path, a file at a time on each core, unless the user's own arguments name other tests.
run_pytest() {
  local paths=$1
  shift
  python -m pytest -q -n "$(job_count)" --dist loadfile --no-loadscope-reorder --max-worker-restart=0 \
    -o "testpaths=$paths" "$@" "${pytest_arguments[@]}"
}

# Until this subshell ends, idle moments go to the build that a later suite needs. That suite reports any failure.
build_ahead() {
  nice -n 19 ninja -C build/asan -j 1 >/dev/null 2>&1 &
  # shellcheck disable=SC2064
  trap "kill $! 2>/dev/null && wait $! || true" EXIT
}

# Runs each test in a folder once: under ASan, or without it if it is marked `no_asan`. What follows the folder goes
# before the first of these runs.
run_once() {
  local folder=$1 marked with=0 without=0 none_selected=5
  shift
  build asan --target _walker shipscan_command
  use_python_package
  [[ " ${suites[*]} " != *" python "*"cpp "* || $folder != tests/python ]] || build_ahead
  PYTHONPATH=$root/build/asan/python PATH=$root/build/asan/bin:$PATH \
    watched "$@" run_pytest "$folder" -m 'not no_asan' || with=$?
  # Only these files are collected again, since the others take long to import. They run in one process:
  # Ray allows a node 30 s to start, which two clusters at once can miss.
  if marked=$(grep -rl --include='test_*.py' 'mark\.no_asan' "$folder"); then
    run_pytest "$marked" -n 0 -m no_asan || without=$?
  else
    without=$none_selected
  fi
  [[ $with$without =~ ^(00|0$none_selected|${none_selected}0)$ ]]
}

run_ctest() { ctest --preset "$1" --parallel "$(job_count)"; }

# The tests of real jobs, in the environment of this name.
run_with_versions() {
  local name=$1 prefix=$state/$1
  create "$name" "$(cat "$root/environment-$name.yml")"
  use_python_package
  cmake --preset extension -B "build/$name" "-DPython_EXECUTABLE=$prefix/bin/python" --log-level=WARNING >/dev/null
  cmake --build "build/$name" --parallel "$(job_count)" --target _walker shipscan_command
  PYTHONPATH=$root/build/$name/python PATH=$prefix/bin:$PATH run_pytest "tests/python/libraries" \
    --ignore=tests/python/libraries/test_{advice,clients,more_frameworks,reported_failures,training_libraries,true_paths}.py
}

# The runtime's tests with the MPI in the environment of this name.
run_runtime_with() {
  local prefix=$state/$1 folder=build/$1-runtime
  "$root/scripts/fetch-fashion-mnist" "$SHIPSCAN_FASHION_MNIST"
  cmake --preset other-mpi -B "$folder" --log-level=WARNING "-DMPIEXEC_EXECUTABLE=$prefix/bin/mpirun" \
    "-DMPI_CXX_HEADER_DIR=$prefix/include" "-DMPI_mpi_LIBRARY=$prefix/lib/libmpi.so" >/dev/null
  cmake --build "$folder" --parallel "$(job_count)" --target runtime_programs
  PATH=$prefix/bin:$PATH ctest --test-dir "$folder" -R '^runtime_' --parallel "$(job_count)" --output-on-failure --no-tests=error
}

# conda-forge's Slurm has no PMIx, so it is Debian's.
run_with_slurm() {
  if [[ ! -d $state/slurm ]]; then
    scripts/unpack-debian-packages "$state/slurm.part" slurmctld slurmd slurm-client slurm-wlm-plugins libpmix2
    mv "$state/slurm.part" "$state/slurm"
  fi
  build gcc --target scenarios gpu_spans
  SHIPSCAN_BUILD_DIR=$root/build/gcc SHIPSCAN_SLURM_PACKAGES=$state/slurm \
    pytest -q tests/runtime/test_slurm.py "${pytest_arguments[@]}"
}

# MPICH's headers and libraries have the names of Open MPI's, so it gets an environment of its own.
run_with_mpich() {
  create mpich "{channels: [conda-forge], dependencies: ['mpich>=5.0,<5.1']}"
  cmake --preset gcc-builds -B build/mpich -DSHIPSCAN_TEST_BUILDS=mpich "-DMPICH_ROOT=$state/mpich" --log-level=WARNING >/dev/null
  cmake --build build/mpich --parallel "$(job_count)"
  ctest --test-dir build/mpich --output-on-failure --no-tests=error --timeout 900
}

# The LibTorch adapter's tests, in the environment of this name. The runtime's tensors are only compiled.
run_with_libtorch() {
  local prefix=$state/$1 folder=build/$1-libtorch
  CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/g++ \
    cmake --preset libtorch -B "$folder" --log-level=WARNING >/dev/null
  cmake --build "$folder" --parallel "$(job_count)" --target torch_test shipscan_runtime_tensors
  ctest --test-dir "$folder" --output-on-failure --no-tests=error
}

run_suite() {
  case $1 in
    python) run_once tests/python with_asan_in_python ;;
    command) run_once tests/inspector with_asan_in_python ;;
    files) run_once tests/files ;;
    cpp)
      "$root/scripts/fetch-fashion-mnist" "$SHIPSCAN_FASHION_MNIST"
      build asan
      watched run_ctest asan
      build python --target no_asan_test arrivals_test
      run_ctest python
      ;;
    plain)
      use_python_package
      for folder in python inspector files; do run_pytest "tests/$folder"; done
      ;;
    demo)
      demo_environment
      run_demo demo
      ;;
    installs)
      for version in 3.10 3.14; do
        create "python$version" "{channels: [conda-forge], dependencies: [python=$version]}"
      done
      SHIPSCAN_DEV_DIR=$state pytest -q tests/installs "${pytest_arguments[@]}"
      ;;
    mpich)
      run_with_mpich
      run_runtime_with mpich
      ;;
    openmpi4)
      create openmpi4 "{channels: [conda-forge], dependencies: ['openmpi>=4.1,<4.2']}"
      run_runtime_with openmpi4
      ;;
    slurm) run_with_slurm ;;
    windows) source scripts/windows.sh && test_under_wine ;;
    macos) source scripts/macos.sh && test_as_on_macos ;;
    oldest) run_with_versions oldest ;;
    newest)
      run_with_versions newest
      run_with_libtorch newest
      ;;
    *)
      "$root/scripts/fetch-fashion-mnist" "$SHIPSCAN_FASHION_MNIST"
      build "$1"
      run_ctest "$1"
      ;;
  esac
}

run_suites() {
  local suite suites=() start
  while [[ $# != 0 && $1 != -- ]]; do
    case $1 in
      --all) suites+=("${default_suites[@]}" "${further_suites[@]}") ;;
      *)
        [[ " ${default_suites[*]} ${further_suites[*]} oldest newest " == *" $1 "* ]] ||
          fail "there is no suite named '$1'; see ./dev --help"
        suites+=("$1")
        ;;
    esac
    shift
  done
  pytest_arguments=("${@:2}")
  [[ ${#suites[@]} != 0 ]] || suites=("${default_suites[@]}")

  check_system_tools "${suites[@]}"
  # The system's unshare, where there is one, gives the answer before the environment is fetched.
  if type -P unshare >/dev/null && type -P mount >/dev/null; then check_namespaces; fi
  full_environment
  check_namespaces
  # shellcheck disable=SC2068  # `versions` stands for two.
  for suite in ${suites[@]/versions/oldest newest}; do
    echo "dev: testing $suite" >&2
    start=$SECONDS
    (run_suite "$suite")
    echo "dev: $suite passed in $((SECONDS - start)) s" >&2
  done
}
