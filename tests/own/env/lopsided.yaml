defaults: [gym, _self_]
id: toys:Lopsided-v0
validation_episodes: 2
