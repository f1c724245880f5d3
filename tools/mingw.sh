# shellcheck shell=bash
# Sourced by tools/windows, after setup.sh: cross-builds, from the distribution's source packages, the libraries
# that it does not ship for MinGW. That takes some minutes, so all checkouts share them in the user's cache.

host=x86_64-w64-mingw32
mingw_libraries=${XDG_CACHE_HOME:-$HOME/.cache}/gpuowl-mingw

# Apt with lists of its own, since few machines have source packages switched on.
apt_sources() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD" \
    -o Dir::State::Lists="$PWD/lists" -o APT::Sandbox::User="$(id -un)" "$@"
}

# The source of the installed PACKAGE, in the current folder.
download_source() {
  update_package_lists
  # shellcheck disable=SC2016 # These are apt's own variables.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' "Origin: $(
    sed -n 's/^Vendor: //p' /etc/dpkg/origins/default
  )" 'Component: main' | sort -u >sources.list
  mkdir -p lists/partial
  apt_sources update
  apt_sources source --only-source --download-only "$(dpkg-query --show --showformat='${source:Package}' "$1")"
}

unpack_source() {
  download_source "$1"
  dpkg-source --extract ./*.dsc source
  cd source || return
}

cross_configure() {
  ./configure --host=$host --prefix="$mingw_libraries" --libdir="$mingw_libraries/lib" --disable-shared \
    --disable-dependency-tracking CC=$host-gcc-posix CXX=$host-g++-posix CFLAGS=-O2 CXXFLAGS=-O2 "$@"
}

build_gmp() {
  unpack_source libgmp-dev
  autoreconf --install
  # A fat library chooses its assembly by the processor that it finds itself on.
  cross_configure --enable-fat --enable-cxx CC_FOR_BUILD=gcc
  make
  make install
}

build_mpfr() {
  unpack_source libmpfr-dev
  cross_configure --with-gmp="$mingw_libraries" --enable-thread-safe --disable-maintainer-mode
  make -C src install
}

build_nettle() {
  unpack_source nettle-dev
  cross_configure --disable-public-key --disable-assembler --disable-documentation CC_FOR_BUILD=gcc
  make install-headers install-static
}

# Its headers are the installed ones.
build_boost_program_options() {
  download_source "$(dpkg-query --search /usr/include/boost/version.hpp | cut -d: -f1)"
  tar --extract --file ./*.orig.tar.* --wildcards --transform 's|.*/||' '*/libs/program_options/src/*.cpp'
  ln -s /usr/include/boost .
  for source in *.cpp; do $host-g++-posix -O1 -w -I. -c "$source"; done
  $host-ar rcs "$mingw_libraries/lib/libboost_program_options.a" ./*.o
}

# What the linker needs to call the system's OpenCL.dll: the names in the header.
build_opencl() {
  {
    echo 'LIBRARY OpenCL.dll'
    echo EXPORTS
    grep --only-matching '^cl[A-Z][[:alnum:]]*' /usr/include/CL/cl.h | sort -u
  } >OpenCL.def
  $host-dlltool --input-def OpenCL.def --output-lib "$mingw_libraries/lib/libOpenCL.a"
}

build_missing_libraries() {
  local name folder
  for name in gmp mpfr nettle boost_program_options opencl; do
    folder=$mingw_libraries/$name
    [[ ! -e $folder.done ]] || continue
    install_missing autoconf automake dpkg-dev libtool m4 make xz-utils
    echo "Building $name for Windows, once; its messages go to $folder.log" >&2
    rm -rf "$folder"
    mkdir -p "$folder"
    (
      cd "$folder" || exit
      export MAKEFLAGS=-j${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
      "build_$name"
    ) &>"$folder.log"
    rm -rf "$folder"
    touch "$folder.done"
  done
}
