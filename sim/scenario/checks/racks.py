"""Checks across keys, for racks."""

from collections.abc import Iterator

from sim.base.messages import Message
from sim.scenario.checks.operation import finding
from sim.scenario.schema.cluster import Racks
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import RACK


def errors(scenario: Scenario) -> Iterator[Message]:
    """The settings that racks contradict, or that have no meaning without them."""
    cluster = scenario.cluster
    racks = cluster.racks
    if not racks:
        yield from _without_racks(scenario)
        return
    if cluster.spare_nodes is not None:
        yield finding(
            "cluster.racks",
            "takes the place of `cluster.spare_nodes`. Keep one: spare_nodes: null removes that.",
        )
    if racks.block > racks.nodes:
        yield finding(
            "cluster.racks.used",
            f"is above the {racks.nodes:,} of `cluster.racks.nodes`. Write {racks.nodes} or less: "
            "it counts nodes, and not GPUs.",
        )
    elif "gpus_per_node" not in cluster.model_fields_set:
        yield finding(
            "cluster.racks",
            "needs `cluster.gpus_per_node`, which has no default with racks. "
            "Add it, like 4 for an NVL72.",
        )
    else:
        yield from _whole_blocks(scenario, racks)


def _without_racks(scenario: Scenario) -> Iterator[Message]:
    for name, kind in scenario.classes.items():
        if kind.blast_nodes == RACK:
            yield finding(
                f"failures.classes.{name}.blast_nodes",
                "is rack, but the cluster has none. Add `cluster.racks`, or write a node count.",
            )


def _whole_blocks(scenario: Scenario, racks: Racks) -> Iterator[Message]:
    per_node = scenario.cluster.gpus_per_node
    block = racks.block * per_node
    drop = scenario.recovery.drop_replica
    sizes = {"cluster.gpus": scenario.cluster.gpus}
    if drop:
        sizes["recovery.drop_replica.gpus"] = drop.gpus
    for key, gpus in sizes.items():
        if gpus % block:
            below = gpus // block * block
            nearest = f"{below} or {below + block}" if below else f"{block}"
            yield finding(
                key,
                f"is not a whole number of racks, with {racks.block:,} nodes of {per_node:,} GPUs "
                f"used in each. Write {nearest}, or change `cluster.racks.used`.",
            )
