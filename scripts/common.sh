# Sourced by the scripts that build. PRIM_BUILD_DIR overrides the build directory.
set -euo pipefail
build_dir=$(realpath -m "${PRIM_BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build}")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# configure DIRECTORY [CMAKE_OPTION...]. A directory that exists keeps its generator and options. A
# new one compiles device code for one architecture, since each takes over a minute; the driver
# compiles its PTX for later ones.
configure() {
    local defaults=()
    [[ -e $1/CMakeCache.txt ]] || defaults=(-DPRIM_CUDA_ARCHITECTURES=90)
    CMAKE_GENERATOR=Ninja cmake -S . -B "$1" "${defaults[@]}" "${@:2}"
}

# run_tests DIRECTORY [CTEST_OPTION...]
run_tests() {
    ctest --output-on-failure --no-tests=error --progress --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" \
        --test-dir "$@"
}

# build_variant NAME TARGETS [CMAKE_OPTION...]: builds in a subdirectory. Spaces separate targets.
build_variant() {
    local -a targets
    read -ra targets <<<"$2"
    configure "$build_dir/$1" --no-warn-unused-cli -DPRIM_WERROR=ON "${@:3}"
    cmake --build "$build_dir/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
        --target "${targets[@]}"
}

# Options for build_variant.
cpu_only=(-DPRIM_WITH_CUDA=OFF -DPRIM_WITH_OPENCL=OFF -DPRIM_WITH_ONEDNN=OFF)
quick_to_compile=(-DCMAKE_BUILD_TYPE=Debug '-DCMAKE_'{C,CXX}'_FLAGS_DEBUG=-O1 -g1')
with_clang=(-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
