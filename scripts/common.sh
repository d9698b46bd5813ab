# What the commands of ./run share.

die() {
    echo "run: $*" >&2
    exit 2
}

heading() {
    printf '\n== %s\n' "$*"
}

source scripts/install.sh

# build PRESET [CMAKE_OPTION…] configures and builds one of CMakePresets.json.
build() {
    configure "$@"
    cmake --build --preset "$1" --parallel "$(nproc)"
}

configure() {
    # A folder that plain `cmake -B build` made keeps its generator: this only applies to new ones.
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    cmake --preset "$@" --log-level=WARNING >/dev/null
}

# What a program is run under. Sanitizers before LLVM 18 can't start on kernels that randomise more
# than 28 address bits.
LAUNCHER=()
choose_sanitizer_launcher() {
    if setarch -R true 2>/dev/null; then
        # shellcheck disable=SC2034
        LAUNCHER=(setarch -R)
    fi
}

# select_files PATTERN [PATH…] sets `files` to the sources that match and lie under the paths, and
# fails if there are none.
select_files() {
    local pattern=$1
    shift
    mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@" |
        grep -E "$pattern" | sort -u | while read -r file; do [[ ! -f $file ]] || echo "$file"; done)
    ((${#files[@]}))
}

# shellcheck disable=SC2034
FORMATTED_BY_CLANG='\.(c|h|cpp|cu)$'
