goal: 100.0 # the step that enters the goal
step: -1.0 # every other step
