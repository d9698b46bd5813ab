# ./run soak              The long forms of the tests: 1000 kills, and every allocation and write
install_packages build test
build release
WARPLOG_KILL_ROUNDS=1000 build/tests/bin/test_kills
for faults in build/tests/bin/test_*_faults; do
    WARPLOG_EVERY_FAULT=1 "$faults"
done
