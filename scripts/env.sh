# shellcheck shell=bash source=/dev/null
# Gives this shell (bash or zsh) the workspace that `make setup` built:  source scripts/env.sh

_group_behavior_env() {
    local root shell=bash nounset='' COLCON_PYTHON_EXECUTABLE
    root=$(unset CDPATH && cd -P "$(dirname "$1")/.." >/dev/null && pwd)
    if [ ! -f "$root/.venv/state/ros" ]; then
        echo "There is no workspace yet; run 'make setup' in $root." >&2
        return 1
    fi
    [ -z "${ZSH_VERSION:-}" ] || shell=zsh
    # colcon's scripts read unset variables.
    case $- in *u*) nounset=yes && set +u ;; esac
    # They also split their interpreter's path at spaces, so take the one behind .venv's link.
    # shellcheck disable=SC2034
    COLCON_PYTHON_EXECUTABLE=$(readlink -f "$root/.venv/bin/python")

    . "$root/.venv/bin/activate"
    export ORT_DISABLE_TELEMETRY=1
    GROUP_BEHAVIOR_ROS=$(cat "$root/.venv/state/ros")
    export GROUP_BEHAVIOR_ROS
    case $GROUP_BEHAVIOR_ROS in
    official)
        . "$root/.venv/workspace/install/setup.$shell"
        ;;
    wheels)
        case :$AMENT_PREFIX_PATH: in
        *:"$root/.venv":*) ;;
        *)
            export AMENT_PREFIX_PATH=$root/.venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
            export CMAKE_PREFIX_PATH=$root/.venv${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
            ;;
        esac
        export ROS_AUTOMATIC_DISCOVERY_RANGE=${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
        # If inherited, this mark stops the wheels from adding their libraries to the search path.
        unset _ROS_WHEELS_BOOTSTRAP_COMPLETE
        . "$root/.venv/workspace/install/local_setup.$shell"
        ;;
    esac

    [ -z "$nounset" ] || set -u
}

_group_behavior_env "${BASH_SOURCE[0]:-$0}"
