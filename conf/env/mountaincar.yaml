defaults: [gym, _self_]
name: mountaincar
id: MountainCar-v0
