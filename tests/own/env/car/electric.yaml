model: electric.Electric
mass_kg: 220.0
power_w: 15000.0
