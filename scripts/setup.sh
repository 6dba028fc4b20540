# Sourced by scripts/run and scripts/test. Everything it prints goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv="$root/.venv"

# What Qt and OpenGL need on Debian and Ubuntu. OSMesa renders exports with no display.
graphics_packages=(
    libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libosmesa6 libglib2.0-0 libfontconfig1
    libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
    libxcb-xinerama0 libxcb-image0 libxcb-render-util0 libdbus-1-3 fonts-dejavu-core
)

# Fails, after printing the line to run, where it lacks the rights.
install_system_packages() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=() as_root=()
    # A renamed package, such as libglib2.0-0t64, lists its old name under Provides.
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ' ,' '\n')
    for package in "$@"; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo -n)
        if ! sudo -n true 2>/dev/null; then
            echo "System packages are missing. Install them with:" >&2
            echo "  sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
            return 1
        fi
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=120 install -y -qq --no-install-recommends "${missing[@]}" >&2
}

make_environment() {
    local folder=$1 python
    [[ -x $folder/bin/pip ]] && return 0
    for python in python3 python3.13 python3.12 python3.11 ""; do
        [[ -n $python ]] || { echo "CardioIB needs Python 3.11 or newer." >&2; return 1; }
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages "$python-venv"
    "$python" -m venv "$folder" >&2
}

# install_project EXTRA: again only when the requirements have changed.
install_project() {
    local extra=$1 wanted
    local stamp="$venv/installed-$extra"
    wanted=$(cat "$root/pyproject.toml" "$root/scripts/constraints.txt" | cksum)
    [[ $(cat "$stamp" 2>/dev/null) == "$wanted" ]] && return 0
    echo "Installing CardioIB into $venv; the first time takes a few minutes." >&2
    make_environment "$venv"
    "$venv/bin/pip" install --quiet --no-compile --constraint "$root/scripts/constraints.txt" \
        --editable "${root}[$extra]" >&2
    # pip would compile on one core. Like pip, this passes over files that are not valid Python.
    "$venv/bin/python" -W ignore -m compileall -qq -j 0 "$venv/lib" >&2 || true
    # The dev extra includes the vendor one.
    echo "$wanted" | tee "$venv/installed-vendor" >"$stamp"
}

# Python may have been told not to keep bytecode, and would then compile all of it at every start.
compile_source() {
    "$venv/bin/python" -m compileall -q "$root/cardio_ib_app" >&2 || true
}

# Numba keeps the kernels of one simulation and one fit, which each process of the tests would
# otherwise compile for itself.
compile_kernels() {
    local folder
    compgen -G "$root/cardio_ib_app/heart_model/__pycache__/*.nbi" >/dev/null && return 0
    echo "Compiling the numerical kernels." >&2
    folder=$(mktemp -d)
    # A fault is left for the tests to report.
    "$venv/bin/cardio-ib" simulate --device cpu --out "$folder" &>/dev/null &&
        "$venv/bin/cardio-ib" reconstruct "$folder/ecg.csv" --out "$folder/fit" &>/dev/null || true
    rm -rf "$folder"
}

# The reference simulator needs NumPy 1, so it gets an environment of its own.
install_finitewave() {
    local folder="$venv/finitewave"
    [[ -f $folder/installed ]] && return 0
    echo "Installing finitewave into $folder." >&2
    make_environment "$folder"
    "$folder/bin/pip" install --quiet --no-compile finitewave==0.9.3 >&2
    touch "$folder/installed"
}
