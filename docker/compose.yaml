# docker compose -f docker/compose.yaml run --rm SERVICE; see docs/docker.md.
name: group-behavior

x-training: &training
  build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
  entrypoint: [/ros_entrypoint.sh, /opt/group_behavior/docker/entrypoint.sh, group-behavior]
  command: [train, --help]
  init: true
  network_mode: none
  # Outputs belong to this user, who need not exist in the image.
  user: ${HOST_USER:-1000:1000}
  environment: {HOME: /tmp, USER: trainer}
  working_dir: /data
  volumes:
    - {type: bind, source: "${DATA:-${PWD}}", target: /data}

services:
  demo:
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    command: [ros2, run, group_bringup, demo]
    init: true
    network_mode: none

  trainer:
    <<: *training
    profiles: [training]

  trainer-gpu:
    <<: *training
    profiles: [training]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
