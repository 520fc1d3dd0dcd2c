export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
unset _ROS_WHEELS_BOOTSTRAP_COMPLETE

# DDS listens on every address, so give the command a network with nothing but loopback.
on_loopback() {
  unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# The same, with the folder in the first argument and an empty home both read-only.
read_only() {
  on_loopback unshare --mount sh -ec '
    export HOME=$(mktemp -d)
    for folder in "$1" "$HOME"; do
      mount --bind "$folder" "$folder"
      mount -o remount,bind,ro "$folder"
    done
    shift
    cd "$HOME"
    exec "$@"' sh "$@"
}
