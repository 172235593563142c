# The environment of scripts/build-wheel. Nothing in it that the wheel takes may need more of the
# system than manylinux_2_28 gives.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - pip
  - gxx >=14
  - sysroot_linux-64 2.28.*
  - cmake
  - ninja
  - cuda-cudart-dev >=12.4
  - cuda-nvrtc-dev >=12.4
  - cli11
  - eigen
  - fmt
  - lerc 4.0.0 h27087fc_0  # Later builds need the C++ library of GCC 11.
  - libjpeg-turbo
  - libpng
  - libsqlite <3.50  # Later builds bring ICU, which is larger than all the rest.
  - libtiff
  - nlohmann_json
  - sqlitecpp
  - xxhash
  - zlib
