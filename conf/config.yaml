# The primary config. docs/configuration.md says what lies under these groups, and what wins.
defaults:
  - _self_
  - env: fsracing
  - agent: sac
  - reward: null
  - logger: null
