# Fetches the drivers and compilers, each into a folder of its own under $cache. None is installed,
# since a driver in /etc/OpenCL/vendors could become the machine's default device.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/afterglow

die() {
    echo "qualify: $*" >&2
    exit 1
}

need_bookworm() {
    [ "$(. /etc/os-release && echo "${VERSION_CODENAME:-}")" = bookworm ] ||
        die "$1 needs Debian 12, whose packages it fetches: use a container of it"
}

need_x86() {
    [ "$(uname -m)" = x86_64 ] || die "$1 needs an x86-64 machine"
}

apt_as_root() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

install_missing() {
    local package missing=()
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "installing ${missing[*]}" >&2
    apt_as_root update
    apt_as_root install -y --no-install-recommends "${missing[@]}"
}

# fetch_once NAME FUNCTION ARGUMENTS... has the function fill $cache/NAME. The stamp is written
# last and holds the arguments, so a fetch that was cut short, or of other packages, starts anew.
fetch_once() {
    local folder=$cache/$1 fill=$2
    shift 2
    mkdir -p "$cache"
    (
        flock 9
        [ "$(cat "$folder/complete" 2>/dev/null)" != "$*" ] || exit 0
        echo "fetching into $folder" >&2
        rm -f "$folder/complete"
        rm -rf --one-file-system "$folder"
        "$fill" "$folder" "$@" >&2
        echo "$*" >"$folder/complete"
    ) 9>"$folder.lock"
}

unpack_debs() {
    local folder=$1 deb
    shift
    mkdir -p "$folder/debs"
    apt_as_root update
    (cd "$folder/debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@")
    for deb in "$folder"/debs/*.deb; do
        dpkg -x "$deb" "$folder"
    done
    rm -r "$folder/debs"
}

debian_mirror() {
    apt-get indextargets --format '$(REPO_URI)' "Label: Debian" "Codename: bookworm" | sed -n 1p
}

bootstrap_trixie() {
    local folder=$1 mirror proxy
    shift
    install_missing debootstrap debian-archive-keyring
    apt_as_root update
    mirror=$(debian_mirror)
    [ -n "$mirror" ] || die "apt's sources name no Debian mirror"
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    [ -z "${proxy:-}" ] || export http_proxy=$proxy
    # debootstrap mounts proc and sys, and leaves them mounted if it is killed.
    unshare --mount debootstrap --variant=minbase trixie "$folder" "$mirror" | sed -n '$p'
    # The mirror must resolve, and be trusted, in there as it is here.
    cp /etc/hosts "$folder/etc/hosts"
    if [ -e /etc/ssl/certs/ca-certificates.crt ]; then
        install -D -m 644 {,"$folder"}/etc/ssl/certs/ca-certificates.crt
    fi
    DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 chroot "$folder" sh -ec '
        apt-get -qq update
        apt-get -qq -o Dpkg::Use-Pty=0 install -y --no-install-recommends "$@" >/dev/null
        apt-get clean' sh "$@"
}

create_conda_prefix() {
    local folder=$1 conda
    shift
    conda=$(command -v micromamba || command -v conda) ||
        die "intel-cpu needs micromamba or conda, to fetch Intel's runtime from conda-forge"
    "$conda" create -q -y -p "$folder" --override-channels -c conda-forge "$@"
}

fetch_mesa() {
    need_bookworm mesa
    [ "$(id -u)" = 0 ] || die "mesa needs root, to run Debian 13 in a chroot"
    unshare --mount true || die "mesa needs mount namespaces: in a container, allow CAP_SYS_ADMIN"
    fetch_once mesa bootstrap_trixie \
        mesa-opencl-icd python3-pyopencl python3-numpy python3-matplotlib python3-tqdm
}

fetch_intel_cpu() {
    need_x86 intel-cpu
    fetch_once intel-cpu create_conda_prefix intel-opencl-rt
}

fetch_intel_gpu() {
    need_bookworm intel-gpu
    need_x86 intel-gpu
    fetch_once intel-gpu unpack_debs intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 \
        libopencl-clang14 libllvmspirvlib14 libclang-cpp14 libllvm14
}

fetch_amd_gpu() {
    need_bookworm amd-gpu
    install_missing clang-15
    fetch_once amd-gpu unpack_debs rocm-device-libs
}
