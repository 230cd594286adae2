"""Blocks that several pages share."""

from sim.report.page import Block, Code, Heading
from sim.scenario.document import dump
from sim.scenario.schema import Scenario


def scenario_blocks(scenario: Scenario) -> list[Block]:
    return [Heading("The scenario"), Code(dump(scenario.to_dict()))]
