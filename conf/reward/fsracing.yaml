# A step's reward is the sum of each weight times the quantity in its comment.
# q is the distance from the centreline divided by half the track's width.
# docs/extending-racing.md shows how to add a term.
progress: 1.0 # metres gained along the centreline
alignment: 0.0 # speed along the track divided by the top speed
smoothness: -0.05 # change of the steering command, beyond 0.1
steering: 0.0 # change of the steering command
lateral: 0.0 # q, up to 1
lateral_squared: 0.0 # q squared
outside: -2.0 # (q - 1) squared, beyond 1
time: 0.0 # 1 each step
clearance: -0.7 # 0 with the nearest cone 0.4 m away, rising to 1 at a touch
cone: -15.0 # blue and yellow cones hit
orange_cone: -15.0 # orange cones hit
off_course: -0.5 # (distance / limit) squared, beyond the limit of half the width + 0.5 m
standstill: 0.0 # 1 below 0.1 m/s, after the first 8 s
crawl: -1.6 # 0 at 4 m/s and above, rising to 1 at rest
# Each of these ends the episode.
lap: 0.0 # 1 at the finish
lap_cones: 0.0 # cones hit, paid at the finish
cone_limit: -60.0 # 1 at the tenth cone
lost: -60.0 # 1 at 5 m from the centreline
off_too_long: -60.0 # 1 after 2 s off course
wrong_way: -60.0 # 1 after going 5 m backwards
stall: -60.0 # 1 when the car gains less than 2 m in 12 s
