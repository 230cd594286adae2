"""What each framework prints, as rows of a table.

Every expression is matched against text in lower case, with no colours and with every digit made 0.
One that begins with plain letters is found many times faster, and none may run past its line.
"""

import re
from typing import NamedTuple

from sim.logs.steps import Cause, Kind

_PARTS = {
    "<step>": r"(?P<step>\d{1,12}+)",
    "<seconds>": r"(?P<seconds>\d{1,12}+(?:\.\d{1,20}+)?)",
    "<total>": r"(?P<total>\d{1,12}+)",
    "<host>": r"(?P<host>[a-z\d][\w.-]{0,80}+(?:\[[\d,-]++\][\w-]{0,80}+){0,4}+)(?<!\.)",
    "<rank>": r"(?P<rank>\d{1,7}+)",
    "<gap>": r".{0,400}?",
}


def _compile(expression: str) -> re.Pattern[str]:
    whole = re.sub(r"(?<!\?P)<\w+>", lambda name: _PARTS[name[0]], expression)
    return re.compile(whole, re.MULTILINE)


_THROUGH_TS = "PYTHONUNBUFFERED=1 COMMAND 2>&1 | ts '%F %.T' (from moreutils)"


class Switches(NamedTuple):
    """What to switch on in a framework for its log to show each thing, in a sentence."""

    clock: str = f"Put the time on each line: {_THROUGH_TS}."
    saves: str = "Give a longer log, or log 'Saving a checkpoint at step 200' as each begins."
    writes: str = "If saves are asynchronous, log 'Checkpoint for step 200 saved' as each lands."


class StepLine:
    """A line that tells of a `step`, and perhaps of its length in `seconds` times `unit_s`.

    It may have the job's `total` and the `batch` size, and a progress bar has `elapsed` too.
    Text without the `cue` is not searched.
    """

    def __init__(
        self,
        cue: str,
        expression: str,
        *,
        unit_s: float = 1.0,
        unless: str = "",
        signs: tuple[str, ...] = (),
        needs_stamp: bool = False,
        is_loose: bool = False,
        first_step: int = 0,
    ) -> None:
        self.cue = cue
        self.pattern = _compile(expression + ".*")  # so that a line gives one step
        self.unit_s = unit_s
        self.unless = re.compile(unless) if unless else None  # in the text before the step
        self.signs = signs  # the file must have shown one of these
        self.needs_stamp = needs_stamp
        self.first_step = first_step  # a lower one is printed before any training
        self.is_loose = is_loose  # it also fits the line of a mark that names a step


class MarkLine:
    """A line that gives a mark, perhaps with a `step` and `seconds`. It must hold the `cue`.

    Each different cue costs a pass over a page, so rows share them.
    """

    def __init__(
        self,
        kind: Kind,
        cue: str,
        expression: str,
        *,
        unit_s: float = 1.0,
        step_offset: int = 0,
        step: int | None = None,
        stamp_follows: bool = False,
        goes_on_writing: bool = False,
        may_block: bool = False,
        cause: Cause | None = None,
    ) -> None:
        self.kind = kind
        self.cause = cause
        self.cue = cue
        self.pattern = _compile(expression)
        self.unit_s = unit_s
        self.step_offset = step_offset
        self.step = step  # if the line implies one
        self.stamp_follows = stamp_follows  # else a date later in the line is part of a path
        self.goes_on_writing = goes_on_writing  # it shows that this save is asynchronous
        self.may_block = may_block  # a blocking save ends with the same words


class Framework(NamedTuple):
    """The rows of one framework. Its marks are read in any log, as frameworks are mixed."""

    name: str
    steps: tuple[StepLine, ...]
    marks: tuple[MarkLine, ...] = ()
    switches: Switches = Switches()
    interval: str = ""  # an expression for the setting of the steps between saves
    total: str = ""  # and for that of the job's steps, where a step's line does not have it
    is_host: bool = True  # its lines are the job's own, so no better ones are looked for


_CHECKPOINT = "checkpoint"
_DATETIME = "] datetime: "
_TIMER = r"(?: \.++)?: (?:\([\d.]++, )?<seconds>"  # (min, max) over the ranks, or only the max
_ITERATION = r"iteration ++<step>/ *+<total> \|<gap>elapsed time per iteration "
_BATCH = r"(?:<gap>global batch size: *+(?P<batch>\d{1,12}+))?"
_BAR = r"%\|[^|\n]{0,300}+\| *+<step>/(?P<total>\d{1,12}) \[(?P<elapsed>\d{1,5}(?::\d\d){1,2})<"
_OTHER_BAR = r"(?:[a-z)]{2}(?<!train)(?<!training)|epoch 0+)[:. ]+0+%\|"
_DIRECTORY = r"(?:<gap>/<step>\.?$)?"
_ANY_STEP = (
    r"step(?:(?<![\w-]step)|(?<=global[_-]step)|(?<=train_step))[\"']?[ \t]*+[:=#]?[ \t]*+\[? *+"
    r"(?P<step>\d{1,3}(?:,\d{3}){1,3}(?![\d.])|\d{1,12}+)(?![\w\[%]|[-:.]\d)"
)
_NOT_TRAINING = (
    r"\b(?:warn(?:ing)?|error|\w+warning)\b|"
    r"(?<![\w./-])(?:eval(?:uat\w+)?|val(?:id(?:at\w+)?)?|test(?:ing)?|sav(?:e|ed|ing)|checkpoint|"
    r"resum\w+|restor\w+|load(?:ed|ing)|config|profiling|warmup|max|until|every|from)"
    r"(?![\w.-])[^|]{0,40}$"
)

MEGATRON = Framework(
    "Megatron-LM",
    (
        StepLine(
            "elapsed time per iteration",
            _ITERATION + r"\(ms\): <seconds>" + _BATCH,
            unit_s=1e-3,
        ),
        StepLine("elapsed time per iteration", _ITERATION + r"\(s\): <seconds>" + _BATCH),
    ),
    (
        MarkLine(Kind.SAVE_BEGINS, _CHECKPOINT, "saving checkpoint at iteration +<step>"),
        MarkLine(
            Kind.STALL_ENDS,
            _CHECKPOINT,
            "scheduled an async checkpoint save at iteration +<step>",
            goes_on_writing=True,
        ),
        MarkLine(
            Kind.USABLE,
            _CHECKPOINT,
            "successfully saved (?:local )?checkpoint (?:from|at) iteration +<step>",
            may_block=True,
        ),
        MarkLine(Kind.STALL_ENDS, _CHECKPOINT, "save-checkpoint" + _TIMER, unit_s=1e-3),
        MarkLine(Kind.LOADED, _CHECKPOINT, "load-checkpoint" + _TIMER, unit_s=1e-3),
        MarkLine(Kind.BEGINS, _CHECKPOINT, "loaded checkpoint from <gap>at iteration +<step>"),
        MarkLine(Kind.BEGINS, _CHECKPOINT, "will not load any checkpoints", step=0),
        MarkLine(Kind.BEGINS, "training ", "starting training loop at iteration <step>"),
        *(
            MarkLine(kind, _DATETIME, expression, stamp_follows=True)
            for kind, expression in (
                (Kind.BEGINS, r"\[before the start of training step"),
                (Kind.TIME_LIMIT, r"\[exiting program after [\d.]+ minutes"),
                (Kind.PREEMPTED, r"\[exiting program after receiving sigterm"),
                (Kind.CLEAN_EXIT, r"\[(?:exiting program at iteration|after training is done)"),
            )
        ),
    ),
    Switches(
        saves="Give a longer log, with that of rank 0, and set --save and --save-interval.",
        writes="With --async-save, add the log of rank 0, which says when each save has landed.",
    ),
    interval=r"save_interval \.++ <step>",
)

NANOTRON = Framework(
    "nanotron",
    (
        StepLine(
            "time_per_iteration_ms",
            r"iteration: <step> / <total> \|<gap>time_per_iteration_ms: (?P<seconds>[\d.]{1,12}k?)"
            r"(?:<gap>global_batch_size: (?P<batch>[\d.]{1,12}k?))?",
            unit_s=1e-3,
        ),
    ),
    (
        MarkLine(Kind.SAVE_BEGINS, _CHECKPOINT, r"saving checkpoint at (?!step|iter)" + _DIRECTORY),
        MarkLine(Kind.BEGINS, _DATETIME, r"\[start training\]<gap>start_iteration_step: <step>"),
    ),
    interval=r"checkpoint_interval=<step>",
)

TORCHTITAN = Framework(
    "torchtitan",
    (StepLine("  loss: ", r"step: *+<step>  loss: <gap>memory: ", unless="validate "),),
    (
        MarkLine(
            Kind.STALL_ENDS,
            _CHECKPOINT,
            "finished (?:saving|staging) the checkpoint<gap> in <seconds> ?s",
        ),
        MarkLine(Kind.STALL_ENDS, _CHECKPOINT, "last step checkpoint completed in <seconds>"),
        MarkLine(Kind.SAVE_BEGINS, " last step", "checkpoint<gap> at last step, step <step>"),
        MarkLine(
            Kind.SAVE_BEGINS, _CHECKPOINT, r"s(?:aving|taging) the checkpoint(?:er)?(?:\.| \(or)"
        ),
        MarkLine(Kind.LOADED, _CHECKPOINT, "finished loading the checkpoint in <seconds>"),
        MarkLine(Kind.BEGINS, "training ", "training starts at step <step>", step_offset=-1),
    ),
    total=r"trainer is initialized with <gap>total steps <step>",
)

MAXTEXT = Framework(
    "MaxText",
    (StepLine("completed step: ", "completed step: <step>, seconds: <seconds>"),),
    (
        MarkLine(Kind.STALL_ENDS, "finished ", "finished blocking save in <seconds>" + _DIRECTORY),
        MarkLine(
            Kind.USABLE,
            "finished ",
            r"finished save \(blocking \+ background\) in <seconds>" + _DIRECTORY,
        ),
        MarkLine(Kind.STALL_ENDS, "finished ", r"\[sync\] finished save in <seconds>" + _DIRECTORY),
        MarkLine(Kind.LOADED, "finished ", "finished load in <seconds>"),
        MarkLine(Kind.BEGINS, "this run's directory", "from this run's directory step <step>"),
    ),
    Switches(
        saves="Give a longer log, with enable_checkpointing=true and Orbax's lines of level INFO.",
        writes="With async_checkpointing=true, keep Orbax's lines of level INFO.",
    ),
    interval=r"config param checkpoint_period: <step>",
    total=r"config param steps: <step>",
)

OLMO = Framework(
    "OLMo-core",
    (StepLine(",epoch=", r"\[step=<step>/(?:<total>|\?++),epoch="),),
    (MarkLine(Kind.BEGINS, "training ", "will resume training from step (?P<step>[\\d,]{1,15})"),),
)

NEMO = Framework(
    "NeMo",
    (
        StepLine("dll 0", r"dll [-\d :.]{19,28} - <step> (?=<gap>train_loss :)"),
        StepLine(
            "| global_step: ",
            r"training epoch <gap>global_step: <step>(?:<gap>train_step_timing in s: <seconds>)?",
        ),
        StepLine(  # the bar's own count starts again with each epoch, and it rounds this one
            "train_step_timing in s=",
            r"global_step=<step>\.\d*+,<gap>train_step_timing in s=<seconds>",
        ),
    ),
    (
        MarkLine(
            Kind.STALL_ENDS,
            _CHECKPOINT,
            "global checkpoint save :<gap>iteration: <step><gap>save duration: <seconds>",
        ),
        MarkLine(
            Kind.USABLE,
            _CHECKPOINT,
            "async checkpoint save for step <step> <gap>finalized successfully",
            step_offset=-1,  # it counts from 1, and the other lines from 0
        ),
        MarkLine(Kind.LOADED, _CHECKPOINT, "time spent in load_checkpoint: <seconds>"),
        MarkLine(Kind.BEGINS, _CHECKPOINT, "restoring states from the checkpoint path"),
        MarkLine(Kind.CLEAN_EXIT, "` stopped: ", r"fit` stopped: `max_(?:steps|epochs)="),
    ),
    Switches(
        clock=f"Give its TensorBoard files, or put the time on each line: {_THROUGH_TS}.",
        writes="If saves are asynchronous, keep NeMo's lines 'Async checkpoint save for step'.",
    ),
)

HUGGING_FACE = Framework(
    "Hugging Face",
    (StepLine("%|", _BAR, unless=_OTHER_BAR, signs=("* running training *", "{'loss': ")),),
    (
        MarkLine(Kind.BEGINS, "training ", r"\* running training \*"),
        MarkLine(Kind.BEGINS, "training ", "ing training from <gap>global step <step>"),
        MarkLine(Kind.SAVE_BEGINS, _CHECKPOINT, "saving jit checkpoint at step <step>"),
        MarkLine(
            Kind.SAVE_BEGINS,
            _CHECKPOINT,
            r"saving model checkpoint to (?:<gap>checkpoint-<step>)?",
        ),
    ),
    Switches(
        clock="Pass --log_level info, and call transformers.logging.enable_explicit_format().",
        saves="Pass --log_level info, and call transformers.logging.enable_explicit_format().",
    ),
)

DEEPSPEED = Framework(
    "DeepSpeed",
    (StepLine(", skipped=", r"\] step=<step>, skipped=", first_step=1),),
    (
        MarkLine(Kind.SAVE_BEGINS, _CHECKPOINT, "checkpoint global_step<step> is about to be sav"),
        MarkLine(Kind.STALL_ENDS, _CHECKPOINT, "checkpoint global_step<step> is ready now"),
    ),
    is_host=False,
)

_AT_STEP = r",? \(?(?:(?:at|for|of|from|after) )?(?:global.)?step[ :=]++(?P<step>\d[\d,]{0,14}+)"
_TOOK = r"(?:<gap>\b(?:in|took) <seconds> ?s(?:ec|\b))?"
_SAVED = r"(?:checkpoint saved|saved (?:an? |the )?checkpoint)"

PLAIN = Framework(
    "plain text",
    (
        StepLine("step", _ANY_STEP, unless=_NOT_TRAINING, is_loose=True, needs_stamp=True),
        StepLine("%|", _BAR, unless=_OTHER_BAR),
        StepLine("step", _ANY_STEP, unless=_NOT_TRAINING, is_loose=True),
    ),
    (
        MarkLine(Kind.USABLE, _CHECKPOINT, f"checkpoint{_AT_STEP} (?:is |was )?saved"),
        MarkLine(Kind.STALL_ENDS, _CHECKPOINT, f"{_SAVED}(?:{_AT_STEP})?{_TOOK}"),
        MarkLine(
            Kind.SAVE_BEGINS,
            _CHECKPOINT,
            rf"saving(?<!finished saving)(?<!skip saving)(?<!not saving)(?<!error saving) "
            rf"(?:an? |the )?checkpoint\b(?:{_AT_STEP})?",
        ),
        MarkLine(Kind.BEGINS, "resum", f"resum(?:ed|ing)\\b.{{0,200}}?{_AT_STEP}"),
        MarkLine(Kind.BEGINS, _CHECKPOINT, f"(?:loaded|restored) (?:the )?checkpoint{_AT_STEP}"),
        MarkLine(Kind.CLEAN_EXIT, "training ", r"training (?:completed?|finished)(?:[.!]| *$)"),
    ),
    is_host=False,
)

# Where a log has the step lines of several, the first of these is read.
FRAMEWORKS = (MEGATRON, NANOTRON, TORCHTITAN, MAXTEXT, OLMO, NEMO, HUGGING_FACE, DEEPSPEED, PLAIN)

_USE_THE_TEXT = "Measure the job's text log, which can tell of that."
_SWITCHES_OF_FORMATS = {
    "TensorBoard": Switches(_USE_THE_TEXT, _USE_THE_TEXT, _USE_THE_TEXT),
    "table": Switches("Add a column 'timestamp'.", _USE_THE_TEXT, _USE_THE_TEXT),
    "trainer_state.json": Switches("Give its TensorBoard files.", _USE_THE_TEXT, _USE_THE_TEXT),
    "ml-goodput-measurement": Switches(
        saves="Add Orbax's events. In MaxText, set enable_checkpoint_cloud_logger=true.",
        writes=_USE_THE_TEXT,
    ),
}


def setting_in(text: str, expression: str) -> int | None:
    """The steps that a framework's `interval` or `total` finds in `text`."""
    match = expression and _compile(expression).search(text)
    return int(match["step"]) if match else None


def switches(framework: str) -> Switches:
    """The switches of the framework or the format with this name."""
    if framework in _SWITCHES_OF_FORMATS:
        return _SWITCHES_OF_FORMATS[framework]
    return next((each.switches for each in FRAMEWORKS if each.name == framework), Switches())
