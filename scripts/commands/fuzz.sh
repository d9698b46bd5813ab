# ./run fuzz [NAME] [SECONDS]    Run libFuzzer on a target in tests/fuzz, or on each (600 s)
names=()
if [[ $# -gt 0 && ! $1 =~ ^[0-9]+$ ]]; then
    [[ -f tests/fuzz/fuzz_$1.c ]] || die "there is no tests/fuzz/fuzz_$1.c"
    names=("fuzz_$1")
    shift
else
    mapfile -t names < <(basename -s .c tests/fuzz/fuzz_*.c)
fi
seconds=${1:-600}
[[ $seconds =~ ^[1-9][0-9]*$ && $# -le 1 ]] || die "usage: ./run fuzz [NAME] [SECONDS]"

install_packages build sanitize
configure fuzz
cmake --build build-fuzz --parallel "$(nproc)" --target "${names[@]}"

choose_sanitizer_launcher
for name in "${names[@]}"; do
    folder=build-fuzz/runs/$name
    heading "$name: its corpus, and any input that fails, are kept in $folder"
    mkdir -p "$folder"
    env -C "$folder" "${LAUNCHER[@]}" "$PWD/build-fuzz/tests/bin/$name" corpus -max_total_time="$seconds" \
        -max_len=16384 -timeout=60 -print_final_stats=1
done
