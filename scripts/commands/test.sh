# ./run test [PRESET] [-DOPTION=VALUE…] [CTEST OPTION…]    Build, and run the tests
preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
    preset=$1
    shift
fi
options=()
while [[ ${1:-} == -D*=* ]]; do
    options+=("$1")
    shift
done

install_packages build test
folder=build-$preset
case $preset in
release) folder=build ;;
asan | tsan)
    install_packages sanitize
    choose_sanitizer_launcher
    ;;
esac
build "$preset" "${options[@]}"

status=0
log=$folder/Testing/Temporary/LastTest.log
rm -f "$log"
"${LAUNCHER[@]}" ctest --preset "$preset" --parallel "$(nproc)" "$@" || status=$?

# CTest counts programs, and shows nothing of a test that one of them skipped.
if [[ -f $log ]]; then
    awk -f scripts/count_tests.awk "$log"
fi
exit $status
