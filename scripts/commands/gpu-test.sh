# ./run gpu-test [--pack FOLDER | --from FOLDER] [CHECK…]    Test capture on a real GPU
# --pack builds, with no GPU needed, and fills a folder that --from runs on a machine with no tools.

build_gpu_programs() {
    install_packages build
    build release -DWARPLOG_WITH_CUDA=ON >&2
    [[ -x build/tests/bin/gpu_workload ]] || die "gpu-test needs the CUDA Toolkit to build its programs"
}

pack() {
    local programs=(bin/warplog bin/warplog-sample-cuda tests/bin/gpu_workload libexec) cupti destination
    mkdir -p "$1/borrowed" "$1/cuda/lib"
    destination=$(realpath "$1")
    (cd build && cp -a --parents "${programs[@]}" lib/libwarplog.so* "$destination")
    if [[ -d build/share ]]; then
        cp -a build/share "$1"
    fi
    # The other machine needs only a C and C++ runtime that are at least as new.
    ldd build/bin/warplog | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\./ { print $3 }' |
        xargs -r cp -L -t "$1/borrowed"
    cupti=$(sed -n 's/^CUPTI_LIBRARY:FILEPATH=//p' build/CMakeCache.txt)
    if [[ -f $cupti ]]; then
        cp -L "$cupti".[0-9][0-9] "${cupti%/*}"/libnvperf_{host,target}.so "$1/cuda/lib"
    fi
    echo "Copy this tree and $1 to the machine with the GPU, and there: ./run gpu-test --from $1"
}

no_gpu() {
    die "there is no NVIDIA GPU here, so gpu-test ran nothing. \`./run test\` covers capture with stand-ins."
}

folder=build
case ${1:-} in
--pack | --from) [[ $# -ge 2 ]] || die "$1 needs a folder" ;;&
--pack)
    build_gpu_programs
    pack "$2"
    exit
    ;;
--from)
    [[ -x $2/tests/bin/gpu_workload ]] || die "$2 was not made by ./run gpu-test --pack"
    folder=$(realpath "$2")
    shift 2
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder/borrowed
    export CUDA_PATH=${CUDA_PATH:-$folder/cuda}
    ;;
-*) die "gpu-test has no option $1" ;;
*)
    # /dev/dxg is the GPU under WSL.
    [[ -e /dev/nvidiactl || -e /dev/dxg ]] || no_gpu
    build_gpu_programs
    ;;
esac

findings=$("$folder/bin/warplog" doctor)
echo "$findings"
grep -q '^yes  NVIDIA driver' <<<"$findings" || no_gpu
exec "${PYTHON:-python3}" -B tests/gpu/main.py "$folder" "$@"
