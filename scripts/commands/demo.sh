# ./run demo              Build, record the samples, and print reports on them
install_packages build
build release
reports=$PWD/samples/reports
PATH=$PWD/build/bin:$PATH
rm -rf build/demo && mkdir build/demo && cd build/demo || exit

# show STATUS COMMAND… prints a command and runs it. It must end with that status.
show() {
    local status=0 words=("${@:2}")
    printf '\n$ %s\n' "${words[*]/#$reports/samples/reports}"
    "${words[@]}" 2>&1 || status=$?
    ((status == $1)) || die "that ended with status $status"
}

heading "An image pipeline on four threads"
show 0 warplog record -o image.db -- warplog-sample-image-pipeline
show 0 warplog report image.db
show 0 warplog report "$reports/slow.lua" image.db --limit 200us

heading "The same with a slow stage planted"
show 0 warplog record -o slow.db -- warplog-sample-image-pipeline --slow blur=100
show 0 warplog diff stages image.db slow.db --figure median

heading "An arena that compacts itself"
show 0 warplog record -o arena.db -- warplog-sample-arena
show 0 warplog report cycles arena.db --top 5
show 0 warplog report what-if arena.db

heading "The same arena fails when it may not compact, and when it leaks"
show 1 warplog record -o fragmented.db -- warplog-sample-arena --no-compaction
show 0 warplog report oom fragmented.db
show 1 warplog record -o leaking.db -- warplog-sample-arena --leak 8K
show 0 warplog report leaks leaking.db
show 0 warplog html leaking.db -o leaking.html

if command -v warplog-sample-cuda >/dev/null; then
    heading "A CUDA program"
    if warplog-sample-cuda; then
        show 0 warplog record -o cuda.db -- warplog-sample-cuda
        show 0 warplog report cuda.db
    fi
fi
heading "The traces and leaking.html are in build/demo, and the program is build/bin/warplog"
