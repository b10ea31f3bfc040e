defaults: [gym, _self_]
name: mountaincar_continuous
id: MountainCarContinuous-v0
