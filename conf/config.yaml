# A run's config is built in layers, each winning over the one before:
#   1. the defaults that the settings classes declare (`python -m rlexp --help` lists them),
#   2. reward/<env>.yaml and tuned/<env>_<agent>.yaml, where they exist,
#   3. the groups chosen below, then +aug= and +experiment=,
#   4. the command line.
defaults:
  - _self_
  - env: fsracing
  - agent: sac
  - reward: null
