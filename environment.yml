# What the build and its tests need from conda-forge. For the scripts and libcsv, see docs/install.md.
name: hannan
channels: [conda-forge]
dependencies:
  - gcc=16
  - gxx=16
  - binutils
  - cmake=4.4
  - ninja
  - pkg-config
  - git
  - libgrpc
  - libprotobuf
  - libabseil
  - libhwy
  - eigen
  - coin-or-clp
  - yaml-cpp
  - cli11
  - cpp-httplib
  - rapidjson
  - openssl
  - zlib
  - gtest
  - gmock
  - rapidcheck
  - python=3.14
  - nodejs=26
