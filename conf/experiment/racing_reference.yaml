# @package _global_
# SAC against PPO in the study's setup. Beside them, on the same car and split: our observation,
# reward and training rules, with mirrored and warped tracks. Those take longer and vary less, so
# they have fewer seeds.
defaults:
  - racing_setup
  - _self_

variants:
  sac: [agent=sac, seed=range(10)]
  ppo: [agent=ppo, seed=range(10)]
  sac_ours:
    - agent=sac
    - env/obs=grid
    - reward=fsracing
    - "+aug=[mirror,warp]"
    - env.training={start_anywhere:true,retries:6,finish_is_final:false,end_on_cone:false}
  ppo_ours:
    - agent=ppo
    - env/obs=grid
    - reward=fsracing
    - "+aug=[mirror,warp]"
    - env.training={start_anywhere:true,retries:6,finish_is_final:false,end_on_cone:false}
baseline: sac
hydra:
  sweeper:
    params:
      seed: 0,1,2
