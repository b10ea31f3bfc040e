"""Advice for options that are given under Stable-Baselines3's, RL Zoo's or CleanRL's names.

A key of these tables holds one or more names, with spaces between them.
"""

_ANY_AGENT = {
    "total_timesteps n_timesteps": "Use train.steps.",
    "n_envs": "Use agent.num_envs.",
    "seed": "Use seed=.",
    "device cuda": "Use device=.",
    "normalize": "Use agent.normalise_observations and agent.normalise_rewards.",
}
_NEURAL = _ANY_AGENT | {
    "learning_rate policy_lr q_lr": "Use agent.lr.",
    "anneal_lr": "Use agent.lr_final_share=0.",
    "policy policy_kwargs features_extractor_class net_arch activation_fn": (
        "Use agent.hidden for the layers, agent.activation, and agent.encoder for an extractor."
    ),
}
DQN = _NEURAL | {
    "exploration_fraction": "Use agent.epsilon.share.",
    "exploration_initial_eps start_e": "Use agent.epsilon.start.",
    "exploration_final_eps end_e": "Use agent.epsilon.end.",
    "train_frequency": "Use agent.train_freq.",
    "target_update_interval target_network_frequency": (
        "Use agent.target_interval, which counts gradient steps: your value × gradient_steps ÷ "
        "(train_freq × num_envs). With agent.tau=1 the target is a plain copy."
    ),
}
SAC = _NEURAL | {
    "ent_coef alpha autotune": "Use agent.temperature, and agent.learn_temperature=true for auto.",
    "policy_delay policy_frequency": "Use agent.actor_interval.",
    "target_update_interval target_network_frequency": (
        "The targets are updated at every gradient step, so divide agent.tau by your value."
    ),
}
PPO = _NEURAL | {
    "n_steps num_steps": "Use agent.rollout_steps, which is n_steps × num_envs.",
    "num_minibatches minibatch_size": "Use agent.batch_size: rollout_steps ÷ num_minibatches.",
    "n_epochs update_epochs": "Use agent.epochs.",
    "clip_coef": "Use agent.clip_range.",
    "ent_coef": "Use agent.entropy_weight.",
    "vf_coef": "Use agent.value_weight.",
    "log_std_init": "Use agent.log_std_start.",
    "normalize_advantage norm_adv": "Leave it out: advantages are always standardised.",
}
_STOCK_KWARGS = """
    action_noise batch_size buffer_size clip_range clip_range_vf ent_coef exploration_final_eps
    exploration_fraction exploration_initial_eps gae_lambda gamma gradient_steps learning_rate
    learning_starts max_grad_norm n_epochs n_steps normalize_advantage policy policy_delay
    policy_kwargs sde_sample_freq target_entropy target_kl target_noise_clip target_policy_noise
    target_update_interval tau top_quantiles_to_drop_per_net train_freq use_sde vf_coef
"""
STOCK = {name: f"Use agent.kwargs.{name}." for name in _STOCK_KWARGS.split()} | _ANY_AGENT
STOCK |= {
    "lr lr_final_share": "Use agent.kwargs.learning_rate; lin_0.001 falls linearly to zero.",
    "hidden critic_hidden net_arch": "Use agent.kwargs.policy_kwargs.net_arch.",
    "activation activation_fn": "Use agent.kwargs.policy_kwargs.activation_fn.",
    "encoder": "Use agent.kwargs.policy_kwargs.features_extractor_class.",
    "epochs": "Use agent.kwargs.n_epochs.",
    "rollout_steps": "Use agent.kwargs.n_steps, which is rollout_steps ÷ num_envs.",
    "entropy_weight temperature": "Use agent.kwargs.ent_coef.",
    "value_weight": "Use agent.kwargs.vf_coef.",
    "actor_interval": "Use agent.kwargs.policy_delay.",
    "target_interval": "Use agent.kwargs.target_update_interval.",
    "epsilon": "Use agent.kwargs.exploration_fraction and agent.kwargs.exploration_final_eps.",
}


def by_name(table: dict[str, str]) -> dict[str, str]:
    return {name: advice for names, advice in table.items() for name in names.split()}
