#!/usr/bin/env bash
# Runs a command in the image's workspace.
set -e
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/../scripts/env.sh"
exec "$@"
