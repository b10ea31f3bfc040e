defaults: [gym, _self_]
id: toys:Constant-v0
validation_episodes: 2
