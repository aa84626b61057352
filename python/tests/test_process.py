"""Threads, signals, fork and memory. Programs that could hang run in their own process, with a timeout."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import crfkit

PRELUDE = """
import os, random, sys, threading, crfkit
rng = random.Random(0)
sentences = [[(str(n := rng.randrange(500)), "AB"[n % 2]) for _ in range(10)] for _ in range(300)]
def train(**options):
    return crfkit.train("U:%x[0,0]\\nB", sentences, **options)
"""


def run_program(program):
    """Return the output of a program. After a timeout, its whole process group is killed."""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            output, _ = process.communicate(timeout=180)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0
    return output


@pytest.mark.parametrize("setup", ["", "vars(os).pop('memfd_create', None)"], ids=["memory file", "temporary file"])
def test_model_tags_and_trains_in_child_and_grandchildren(setup):
    run_program(
        setup
        + """
model, unused = train(), train()
expected, is_done = model.tag_batch(sentences), threading.Event()

def keep_runtime_busy():
    while not is_done.is_set():
        train(max_passes=2).tag_batch(sentences)

def check_child(depth):
    global unused
    if (pid := os.fork()) == 0:
        unused = None
        is_right = model.tag_batch(sentences * 20) == expected * 20 and train().to_bytes() == model.to_bytes()
        is_right = is_right and train(init=model).tag_batch(sentences) == expected
        os._exit(not (is_right and (depth == 0 or check_child(depth - 1))))
    return os.waitpid(pid, 0)[1] == 0

threading.Thread(target=keep_runtime_busy).start()
results = [check_child(2) for _ in range(3)]
is_done.set()
assert all(results) and model.tag_batch(sentences) == expected
"""
    )


def test_multiprocessing_pool_before_and_after_first_use():
    run_program("""
import multiprocessing
def tag(sentence):
    return (model or train()).tag(sentence)
for _ in range(2):
    model = train() if "model" in globals() else None
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(tag, sentences[:4]) == [[label for _, label in s] for s in sentences[:4]]
""")


def test_sigint_stops_training_within_a_pass():
    output = run_program("""
import signal
passes, has_started = [], threading.Event()
sentences = [[(word, rng.choice("ABCDEFGH")) for word, _ in s] for s in sentences * 20]

def interrupt():
    has_started.wait()
    os.kill(os.getpid(), signal.SIGINT)
    print(len(passes), flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)
thread = threading.Thread(target=interrupt)
thread.start()
try:
    train(algorithm="AP", max_passes=10**9, progress=lambda report: (passes.append(report), has_started.set()))
except KeyboardInterrupt:
    thread.join()
    print(len(passes))
train(max_passes=1)
""")
    count_at_signal, final_count = map(int, output.split())
    assert final_count <= count_at_signal + 1


def test_threads_share_a_model(fitted_crf, dataset):
    X, model, tagger = dataset[0], fitted_crf.model_, fitted_crf.tagger_
    expected = [(model.tag(xseq), model.analyze(xseq, nbest=3)) for xseq in X]
    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(lambda xseq: (tagger.tag(xseq), model.analyze(xseq, nbest=3)), X * 20)) == expected * 20


@pytest.mark.parametrize("operation", ["tag", "train"])
def test_call_releases_the_gil(entity_model, operation):
    """With no periodic switches, the other thread can run only if a call releases the GIL."""
    may_run, has_run = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: (may_run.wait(), has_run.set()))
    previous_interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        may_run.set()
        for _ in range(100):
            if not has_run.is_set() and operation == "tag":
                entity_model.tag(["Ann"] * 100_000)
            elif not has_run.is_set():
                crfkit.train("U:%x[0,0]", [[["a", "A"], ["b", "B"]]] * 1000)
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(previous_interval)
        thread.join()


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs /proc")
def test_memory_is_flat():
    """A leak of 8 bytes in a call to tag, or of 200 in one of the others, exceeds the bound."""
    output = run_program("""
import contextlib, tempfile
from crfkit.compat.pycrfsuite import Tagger, Trainer
xseq, trainer = [{"w": "a", "n": {"v": 0.5, "l": ["x"]}}, {"w": "b"}], Trainer(verbose=False)
trainer.append(xseq, "AB")
with tempfile.TemporaryDirectory() as directory:
    trainer.train(f"{directory}/model")
    data = crfkit.Model.open(f"{directory}/model").to_bytes()
tagger, model, text_model = Tagger(), crfkit.Model(data), train()
tagger.open_inmemory(data)

def call_repeatedly(count):
    for index in range(count):
        tagger.tag(xseq)
        if index % 25 == 0:
            model.analyze(xseq, nbest=2), text_model.tag_text("1 2"), tagger.probability("AB")
            with contextlib.suppress(TypeError):
                model.tag([{"n": {"k": None}}])
        if index % 2000 == 0:
            crfkit.Model(data).tag(xseq), trainer.train("")
    with open("/proc/self/statm") as file:
        print(int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE"))

call_repeatedly(200_000)
call_repeatedly(1_000_000)
""")
    initial_bytes, final_bytes = map(int, output.split())
    assert final_bytes - initial_bytes < 7 << 20
