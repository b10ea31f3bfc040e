defaults: [gym, _self_]
name: acrobot
id: Acrobot-v1
