# ./run test-halide [VERSION]    Test the Halide adapter against a release from PyPI (21.0.0)
install_packages build test halide-versions
version=${1:-21.0.0}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/warplog/halide-$version
[[ -d $folder ]] || python3 -m pip install --quiet --no-deps --target "$folder" "halide==$version"
cmake -B build-halide -G Ninja -DWARPLOG_WITH_CUDA=OFF --log-level=WARNING \
    -DHALIDE_INCLUDE_DIR="$(dirname "$(find "$folder" -name Halide.h)")" \
    -DHALIDE_LIBRARY="$(find "$folder" -name libHalide.so)"
cmake --build build-halide --target test_halide warplog_program
build-halide/tests/bin/test_halide
