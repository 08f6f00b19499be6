# fast.yaml, cut to a few minutes for the generated scenes of `omni-d2 demo`.
_BASE_: fast.yaml
SOLVER:
  MAX_ITER: 400
  WARMUP_ITERS: 30
OUTPUT_DIR: output/demo/omnidrl
