# A nightly campaign: warpsmith fuzz --config nightly.yaml
# Every key is optional, and the command line overrides it.

# Each as you would type it. With none: builtin, the newest clang and nvcc.
compilers:
  - clang-22
  - nvcc
  # - /opt/llvm/bin/clang -O3 -mllvm -some-flag

# Levels and architectures vary from kernel to kernel. With these keys, every kernel is compiled
# at each of the values instead. For nvcc, -O0 means -G.
# levels: [-O0, -O2]
# archs: [sm_80, sm_90]

# The campaign ends at the first of these two.
time: 8h
# kernels: 1000000

# Leave `seed` out, and each night starts from fresh seeds.
# seed: 0
# jobs: 16

# Keep this folder from night to night: it is how a known bug stays known.
out: warpsmith-out

# reduce: false     # save the first hits of each kind as they are
# steering: false   # keep writing the constructs that known bugs need

# What one compile may take. Past the time it is a `compile-timeout` finding.
limits:
  time: 20s
  memory-mib: 4096

generator:
  # Constructs to leave out; docs/generator.md lists them.
  disable: []

# Findings to count and never report, by id or by blamed pass.
ignore: []

# With a tracker, the campaign ends by filing what is new. The token comes from GITHUB_TOKEN.
# tracker:
#   repo: OWNER/NAME
#   api: https://gitea.example.org/api/v1
#   max-new-issues: 10
#   labels: [fuzzer]
