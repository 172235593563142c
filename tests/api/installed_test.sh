#!/usr/bin/env bash
# Unpacks the CPack archive in a new folder, and builds and runs the examples against it there.
set -euo pipefail
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_DATA_HOME=$work XDG_CACHE_HOME=$work
unset STENCILTUNE_DB

cpack --config "$build/CPackConfig.cmake" -B "$work/archive" >/dev/null
mkdir "moved here"
tar -xf archive/stenciltune-*.tar.gz -C "moved here" --strip-components=1
prefix="$work/moved here"
cmake --install "$build" --component mpi --prefix "$prefix" --strip >/dev/null
if grep -r -l -F -e "$source/" -e "$build/" "$prefix"; then
  echo "Those installed files refer to the checkout."
  exit 1
fi
if grep -r -E '#include <(cuda|nvrtc|nlohmann|fmt|sqlite|SQLite)' "$prefix/include"; then
  echo "A public header exposes a dependency."
  exit 1
fi
"$prefix/bin/stenciltune" space gaussian3 --gpu H100 --json | grep '"valid"'

cp -r "$source/examples" .
cmake -S examples -B examples/build -DCMAKE_PREFIX_PATH="$prefix" --log-level=WARNING \
  -DCMAKE_CXX_STANDARD=17 -DCMAKE_C_STANDARD=99 \
  -DCMAKE_C_FLAGS="-Wall -Wpedantic -Werror" -DCMAKE_CXX_FLAGS="-Wall -Wpedantic -Werror"
cmake --build examples/build
examples/build/blur | tee blur.txt
examples/build/convolve | tee convolve.txt
grep -q 'block_size_x=' blur.txt
grep -q -E 'no GPU|blurs to 40\.' blur.txt
grep -q -E 'no GPU|add up to 45\.' convolve.txt
if [[ -x $build/stenciltune-mpi ]]; then
  "$source/tests/mpi/mpirun.sh" 2 examples/build/ranks | tee ranks.txt
  grep -q -E 'no GPU|total of 65536' ranks.txt
fi
