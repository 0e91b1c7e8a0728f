# Build from the repository's root. Targets: cpu (the default), cuda and test. See docs/docker.md.
FROM ros:jazzy-ros-base-noble AS ros
SHELL ["/bin/bash", "-o", "pipefail", "-c"]


# Only the manifests, so that a change of code keeps the layer of system packages.
FROM ros AS manifests
COPY src /manifests
RUN find /manifests ! -type d ! -name package.xml -delete && find /manifests -type d -empty -delete


FROM ros AS workspace
COPY --from=manifests /manifests /tmp/manifests
# The upgrade keeps the base image's ROS libraries in step with the messages installed here.
# pip's keys are skipped: Ubuntu manages the system's Python, so those packages go into .venv.
# ROS's repository keeps one version of a package, so a pin would soon fail.
# hadolint ignore=DL3008
RUN export DEBIAN_FRONTEND=noninteractive \
    && echo 'APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/99-no-recommends \
    && apt-get update \
    && apt-get upgrade --yes \
    && apt-get install --yes --no-install-recommends \
        python3-dev \
        python3-venv \
        ros-jazzy-hri-msgs \
        ros-jazzy-mocap4r2-msgs \
        ros-jazzy-nav2-msgs \
        ros-jazzy-zed-msgs \
    && rosdep update --rosdistro jazzy \
    && /ros_entrypoint.sh rosdep install --default-yes --from-paths /tmp/manifests --ignore-src \
        --skip-keys "python3-onnxruntime-pip python3-rosbags-pip" \
    && rm -rf /var/lib/apt/lists/* /tmp/manifests \
    && install -d -o 1000 -g 1000 /opt/group_behavior

# Ubuntu 24.04's own user, "ubuntu".
USER 1000:1000
ENV HOME=/home/ubuntu \
    ORT_DISABLE_TELEMETRY=1 \
    PIP_NO_CACHE_DIR=1 \
    ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
WORKDIR /opt/group_behavior
COPY --chown=1000:1000 . .
RUN /ros_entrypoint.sh scripts/setup.sh runtime

# As on Ctrl-C, the node then ends its encounters and clears the keepout mask.
STOPSIGNAL SIGINT
ENTRYPOINT ["/ros_entrypoint.sh", "/opt/group_behavior/docker/entrypoint.sh"]
CMD ["ros2", "launch", "group_bringup", "recognition.launch.py"]


# torch brings its own CUDA libraries, and NVIDIA's container toolkit brings the driver.
FROM workspace AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN /ros_entrypoint.sh scripts/setup.sh train


FROM cuda AS test
RUN /ros_entrypoint.sh make setup
RUN --network=none /ros_entrypoint.sh make test ARGS=--require-ros


FROM workspace AS cpu
