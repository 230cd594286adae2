"""Blocks that several pages share."""

from sim.report.page import Block, Code, Heading
from sim.report.words import points
from sim.scenario.document import dump
from sim.scenario.schema import Scenario
from sim.study import paired


def scenario_blocks(scenario: Scenario) -> list[Block]:
    return [Heading("The scenario"), Code(dump(scenario.to_dict()))]


def gain_cell(new: paired.Estimate, old: paired.Estimate) -> str:
    """A difference in points, with its paired 95% interval if it was simulated."""
    margin = paired.margin(new, old)
    return points(new.goodput - old.goodput) + (f"±{max(100 * margin, 0.01):.2f}" if margin else "")
