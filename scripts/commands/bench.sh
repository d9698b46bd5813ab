# ./run bench [--quick] [--runs N] [CASE…]    Measure warplog beside its peers; --help lists the cases
{
    install_packages build test bench
    build release
} >&2
exec python3 -B tests/bench/main.py "$@"
