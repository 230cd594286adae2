from functools import partial
from xml.etree import ElementTree

from sim.api.fit import charts as fleet
from sim.report import drawing
from sim.report.page import Chart


def test_a_chinese_name_stays_text_and_has_room_at_full_width(caplog):
    name = "网络链路故障导致训练任务中断"
    chart = Chart("classes", "", partial(fleet.counts, title="Classes", tallies=[(name, 3)]))
    svg = ElementTree.fromstring(drawing.render(chart, ["svg", "png"])["svg"])
    (label,) = [element for element in svg.iter() if element.text == name]
    assert "text-anchor: end" in label.get("style")
    assert float(label.get("x")) >= 10 * len(name)  # each is as wide as the font is high
    assert caplog.messages == []
