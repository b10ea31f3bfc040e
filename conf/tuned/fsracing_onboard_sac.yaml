defaults: [fsracing_sac, _self_]
