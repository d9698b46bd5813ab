# ./run docs              Make docs/reports.md and the man page again, from the program
install_packages build
build release
PATH=$PWD/build/bin:$PATH
scripts/docs/reports.sh >docs/reports.md
scripts/docs/manual.sh >share/man/man1/warplog.1
