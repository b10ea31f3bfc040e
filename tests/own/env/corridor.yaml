_target_: corridor.Corridor
name: corridor
