import sim
from sim.report import drawing
from sim.report.blocks import sizes


def test_the_sizes_are_drawn_with_the_deadline():
    job = sim.load("llama3_405b", {"workload.tokens": "100B", "simulation.runs": 4})
    result = sim.plan(job, deadline="1d", roadmap=False, workers=1)
    [chart] = sizes.chart(result.plan.sizes, result.plan.schedule, "$")
    svg = drawing.render(chart, ["svg", "png"])["svg"].decode()
    assert "deadline" in svg.lower()
    assert "16,384" in svg
