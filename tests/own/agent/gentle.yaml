defaults: [sac, _self_]
_target_: ideas.Gentle
name: gentle
