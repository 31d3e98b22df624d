#!/bin/sh
# Usage: install-tools.sh PREFIX TOOL...
# Installs the tools that are missing: from Debian's packages where that needs no password, else
# from conda-forge into PREFIX. Where neither is possible, it prints the command to run.
set -eu
prefix=$1
shift

found() {
    command -v "$1" >/dev/null && return
    for version in $(seq 9 20); do command -v "$1-$version" >/dev/null && return; done
    return 1
}

debian='' conda=''
for tool in "$@"; do
    found "$tool" && continue
    case $tool in
        gcc) debian="$debian gcc libc6-dev" conda="$conda gcc binutils" ;;
        g++) debian="$debian g++" conda="$conda gxx" ;;
        gfortran) debian="$debian gfortran" conda="$conda gfortran" ;;
        mpirun) debian="$debian openmpi-bin libopenmpi-dev" conda="$conda openmpi" ;;
        chromium) debian="$debian chromium chromium-driver" ;;
        configurable-http-proxy) debian="$debian node-$tool" conda="$conda $tool" ;;
        *) debian="$debian $tool" conda="$conda $tool" ;;
    esac
done
[ -n "$debian" ] || exit 0

sudo=''
[ "$(id -u)" = 0 ] || sudo='sudo -n'
if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    $sudo apt-get update -qq &&
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian &&
        exit 0
fi
for manager in micromamba mamba conda; do
    if [ -n "$conda" ] && command -v $manager >/dev/null; then
        if [ -d "$prefix/conda-meta" ]; then action=install; else action=create; fi
        exec $manager $action -y -q -p "$(realpath -m "$prefix")" --override-channels -c conda-forge $conda
    fi
done
echo "Some tools are missing. Install them, and run make again:" >&2
echo "    sudo apt-get install$debian" >&2
[ -z "$conda" ] || echo "or  conda install -c conda-forge$conda" >&2
exit 1
