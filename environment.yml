# What it takes to build and test warplog without root. See docs/installing.md.
name: warplog
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - sqlite >=3.37
  - lua 5.4.*
  - libutf8proc
  - yajl
  - xxhash
  - zstd
  - zlib
  - elfutils
  - liblzma-devel
  - bzip2
  - cmocka
