#!/bin/sh
# Usage: install-tools.sh PREFIX TOOL...
# Installs the tools that are missing: from Debian's packages where that needs no password, else
# from conda-forge into PREFIX. A GCC that is too old is always replaced by conda-forge's.
set -eu
prefix=$1
shift
oldest_gcc=10 # as in toolchain/support.py

# Prints the tool's path. A compiler may have only a name such as gfortran-13.
locate() {
    for name in "$1" $(seq -f "$1-%g" 20 -1 $oldest_gcc); do command -v "$name" && return; done
    return 1
}

# What of the tools is missing or too old, as Debian's packages and as conda-forge's.
survey() {
    debian='' conda='' compilers=''
    for tool in "$@"; do
        case $tool in gcc | g++ | gfortran)
            # They link one another's objects, so conda-forge brings all of them or none.
            if ! path=$(locate "$tool"); then
                debian="$debian $tool libc6-dev" compilers='gcc=16 gxx gfortran binutils'
            elif [ "$("$path" -dumpversion | cut -d. -f1)" -lt $oldest_gcc ]; then
                compilers='gcc=16 gxx gfortran binutils'
            fi
            continue ;;
        esac
        locate "$tool" >/dev/null && continue
        case $tool in
            mpirun) debian="$debian openmpi-bin libopenmpi-dev" conda="$conda openmpi" ;;
            chromium) debian="$debian chromium chromium-driver" ;;
            configurable-http-proxy) debian="$debian node-$tool" conda="$conda $tool" ;;
            *) debian="$debian $tool" conda="$conda $tool" ;;
        esac
    done
    conda="$conda${compilers:+ }$compilers"
}

survey "$@"
sudo=''
[ "$(id -u)" = 0 ] || sudo='sudo -n'
if [ -n "$debian" ] && command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    $sudo apt-get update -qq &&
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian ||
        true
    survey "$@"
fi
if [ -n "$conda" ]; then
    echo "Installing from conda-forge:$conda"
    python "$(dirname "$0")/install_conda.py" "$prefix" $conda
    PATH=$prefix/bin:$PATH
    survey "$@"
fi
[ -n "$debian" ] || exit 0
echo "Some tools are missing. Install them, and run make again:" >&2
echo "    sudo apt-get install$debian" >&2
exit 1
