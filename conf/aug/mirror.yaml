# Reflect the task: left for right in racing, up for down in Pong.
mirror: {probability: 0.5}
