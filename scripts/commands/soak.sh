# ./run soak              The long forms of the tests: 1000 kills, and every allocation and write
install_packages build test
build release
WARPLOG_KILL_ROUNDS=1000 build/tests/bin/test_kills
shares=$(nproc)
for faults in build/tests/bin/test_*_faults; do
    seq "$shares" | xargs --max-procs=0 -I SHARE env WARPLOG_EVERY_FAULT="SHARE/$shares" "$faults"
done
