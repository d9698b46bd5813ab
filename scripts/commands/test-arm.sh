# ./run test-arm          Cross-build for aarch64, and run the recorder's tests under qemu-user
if ! dpkg --print-foreign-architectures | grep -qx arm64; then
    die "this needs Debian's arm64 libraries. As root: dpkg --add-architecture arm64 && apt-get update"
fi
install_packages build test arm
build arm

tests=(ctest --test-dir build-arm --output-on-failure --parallel "$(nproc)" --label-regex recorder "$@")
if build-arm/bin/warplog --version >/dev/null 2>&1; then
    exec "${tests[@]}"
fi

# The tests start programs from each other, so the kernel must know the format. From Linux 6.7 it
# can be told in a namespace of our own, which changes nothing on the machine.
elf='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
# shellcheck disable=SC2016
exec unshare --user --map-root-user --mount sh -c \
    'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
     printf %s "$0" >/proc/sys/fs/binfmt_misc/register && exec "$@"' \
    ":aarch64:M::$elf:$mask:$(command -v qemu-aarch64):" "${tests[@]}"
