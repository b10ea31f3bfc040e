"""Training steps a second on one CPU core and on a GPU, by the size of the network."""

from timing import Table, spread, worker

WIDTHS = (64, 128, 256, 1024)


def devices(seeds: range) -> Table:
    table = [["Racing", "Layers", "`device=cpu`", "`device=cuda`"]]
    for agent in ("sac", "ppo"):
        for width in WIDTHS:
            line = ["env=fsracing", f"agent={agent}", f"agent.hidden=[{width},{width}]"]
            line += [f"agent.critic_hidden=[{width},{width}]"] * (agent == "sac")
            rates = [
                spread(
                    worker("rate", "rlexp", seed, *line, device)["steps_per_s"] / 1000
                    for seed in seeds
                )
                for device in ("device=cpu", "device=cuda")
            ]
            table.append([agent.upper(), f"{width} × {width}", *rates])
    return table
