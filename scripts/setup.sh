#!/usr/bin/env bash
# Sets up .venv/ and builds the ROS packages into it. Steps that are up to date are skipped.
#   scripts/setup.sh runtime   what recognition needs
#   scripts/setup.sh train     also torch, for training and CUDA
#   scripts/setup.sh dev       also tests and linters
set -euo pipefail
cd -P "$(dirname "$0")/.."

profile=${1:?give runtime, train or dev}
venv=$PWD/.venv
python=$venv/bin/python
state=$venv/state

fail() {
    echo "Set-up failed: $*" >&2
    exit 1
}

# Prints official, wheels or none.
choose_ros() {
    if [[ ${GROUP_BEHAVIOR_ROS:-} == none ]]; then
        echo none
    elif [[ ${ROS_VERSION:-} == 2 ]]; then
        echo official
    elif [[ -f $state/ros ]]; then
        cat "$state/ros"
    elif [[ $(uname -sm) == "Linux x86_64" ]]; then
        echo wheels
    else
        echo none
    fi
}

create_venv() {
    local check need candidate options=()
    case $ros in
    official)
        check="import rclpy.node"
        need="a Python that imports the sourced ROS 2's rclpy"
        options=(--system-site-packages)
        ;;
    wheels)
        check="import sys; assert sys.version_info[:2] in ((3, 11), (3, 12))"
        need="Python 3.11 or 3.12 for the ROS 2 wheels, a sourced ROS 2, or GROUP_BEHAVIOR_ROS=none"
        ;;
    none)
        check="import sys; assert sys.version_info >= (3, 10)"
        need="Python 3.10 or newer"
        ;;
    esac
    for candidate in "${PYTHON:-python3}" /usr/bin/python3 python3.12 python3.11; do
        if "$candidate" -c "$check" 2>/dev/null; then
            "$candidate" -m venv ${options[@]+"${options[@]}"} "$venv" && return
            fail "$candidate cannot create .venv; on Ubuntu, run 'sudo apt install python3-venv'."
        fi
    done
    fail "it needs $need. PYTHON=/path/to/python names an interpreter."
}

require_build_tools() {
    local headers
    headers=$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")
    hash cmake g++ 2>/dev/null && [[ -f $headers/Python.h ]] ||
        fail "building the messages needs CMake, g++ and Python's headers;" \
            "on Ubuntu, run 'sudo apt install cmake g++ python3-dev'."
}

install_packages() {
    local packages=(-e .)
    [[ $profile == runtime ]] || packages=(-r "requirements/$profile.txt")
    # The replay parser needs numpy 2, which an official Jazzy rules out.
    [[ $profile != dev || $ros == official ]] || packages+=(-e ".[dem]")
    case $ros in
    official) packages+=(-r requirements/colcon.txt "$(numpy_of_official_ros)") ;;
    wheels) packages+=(-r requirements/colcon.txt -r requirements/ros-jazzy-wheels.txt) ;;
    esac
    echo "Installing Python packages into .venv ($profile, ROS 2: $ros)"
    # One call, or torch would pull in a setuptools that colcon cannot use.
    "$python" -m pip install --quiet "${packages[@]}"
    [[ $ros != wheels ]] || "$python" scripts/repair_ros_wheels.py
}

# ROS's compiled messages only load under the major version of numpy that they were built with.
numpy_of_official_ros() {
    "$python" -c "import numpy; print(f'numpy=={numpy.__version__[0]}.*')"
}

build_workspace() {
    echo "Building the ROS 2 packages into .venv/workspace"
    if [[ $ros == wheels ]]; then
        export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
    elif [[ ${ROS_VERSION:-} != 2 ]]; then
        fail ".venv was made for an official ROS 2; source its setup file first."
    fi
    PATH=$venv/bin:$PATH "$python" -m colcon --log-level error --log-base "$venv/workspace/log" \
        build --base-paths src --merge-install --symlink-install \
        --build-base "$venv/workspace/build" --install-base "$venv/workspace/install" \
        --event-handlers desktop_notification- status- terminal_title- \
        --cmake-args --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release "-DPython3_EXECUTABLE=$python"
    # A #! line cannot hold a space. env.sh puts the same interpreter first on PATH.
    if [[ $venv == *" "* ]]; then
        sed -i '1s|^#!.*|#!/usr/bin/env python|' "$venv"/workspace/install/lib/group_*/*
    fi
}

packages_fingerprint() {
    cat scripts/setup.sh pyproject.toml requirements/*.txt | cksum
}

# Installed files are links to the sources, so for most of them only the name matters.
workspace_fingerprint() {
    {
        cat scripts/setup.sh requirements/*.txt src/*/{package.xml,setup.*,CMakeLists.txt,msg/*,action/*}
        printf '%s\n' src/*/{msg,action,launch,config,rviz,bags/*}/*.*
    } | cksum
}

is_recorded() { [[ -f $state/$1 && $(<"$state/$1") == "$2" ]]; }
record() { echo "$2" >"$state/$1"; }

shopt -s nullglob
# Two set-ups at once take turns. macOS has no flock.
exec 9<scripts/setup.sh
if hash flock 2>/dev/null; then flock 9; fi

ros=$(choose_ros)
# Another workspace's packages must not stand in for this one's.
[[ $ros == official ]] || unset PYTHONPATH COLCON_PREFIX_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE

if [[ ! -f $state/ros ]]; then
    [[ -x $venv/bin/pip ]] || create_venv
    mkdir -p "$state"
    record root "$PWD"
    record ros "$ros"
fi
is_recorded root "$PWD" || fail ".venv was made in $(<"$state/root"); delete it and try again."
is_recorded ros "$ros" ||
    fail ".venv was made for ROS 2 '$(<"$state/ros")', not '$ros'; delete it and try again."

[[ $ros == none ]] || require_build_tools

wanted=$(packages_fingerprint)
if ! is_recorded dev "$wanted" && ! is_recorded "$profile" "$wanted"; then
    install_packages
    record "$profile" "$wanted"
fi

workspace=$(workspace_fingerprint)
if [[ $ros != none ]] && ! is_recorded workspace "$workspace"; then
    build_workspace
    record workspace "$workspace"
fi
