defaults: [sac, _self_]
_target_: ideas.DropoutSac
name: dropout_sac
