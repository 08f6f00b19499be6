version: 1
model: unified
size: [128, 128]
focal: [54.0, 54.0]
centre: [64.0, 64.0]
skew: [0.0, 0.0]
view: [8.0, 95.0]
xi: 0.95
distortion: [0.0, 0.0, 0.0, 0.0, 0.0]
mount: {height: 2.0, pitch: -90.0, roll: 0.0, yaw: 0.0, mirrored: false}
