"""Small flowgraphs for the tests."""

import threading
import time
from contextlib import contextmanager

import numpy as np
import pmt

from gnuradio import blocks, gr, svrdoa


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


def time_tag(offset, seconds, fraction):
    value = pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))
    return tag(offset, "rx_time", value)


def number_tag(offset, key, value):
    return tag(offset, key, pmt.from_double(value))


def tags_of(sink, key):
    return [(t.offset, pmt.to_python(t.value)) for t in sink.tags() if str(t.key) == key]


def feed(graph, samples, target, tags=(), slice_size=None):
    """Connects (N, count) samples to a block's inputs, and returns their sources."""
    sources = []
    for channel, row in enumerate(samples):
        source = blocks.vector_source_c(row, False, 1, list(tags))
        source.set_max_noutput_items(10**7)  # with tags it gives all its samples at once
        slicer = blocks.copy(gr.sizeof_gr_complex)
        if slice_size:
            slicer.set_max_noutput_items(slice_size + channel)
        graph.connect(source, slicer, (target, channel))
        sources.append(source)
    return sources


def each_through(graph, make, target, channels):
    """Puts a stock block before each input. Returns something to connect channels to."""
    size = gr.sizeof_gr_complex
    front = gr.hier_block2("front", *[gr.io_signature(channels, channels, size)] * 2)
    for channel in range(channels):
        front.connect((front, channel), make(), (front, channel))
        graph.connect((front, channel), (target, channel))
    return front


def take(graph, source, target, channels, count):
    """Connects the first `count` samples of a source's channels to a block's inputs."""
    for channel in range(channels):
        graph.connect(
            (source, channel), blocks.head(gr.sizeof_gr_complex, count), (target, channel)
        )


def collect(graph, block, port=0, width=1, kind=blocks.vector_sink_f):
    sink = kind(width)
    graph.connect((block, port), sink)
    return sink


def listen(graph, block, port="doa"):
    """Returns a function that lists the messages so far."""
    store = blocks.message_debug()
    graph.msg_connect(block, port, store, "store")
    return lambda: [pmt.to_python(store.get_message(k)) for k in range(store.num_messages())]


def estimator(graph, matrices, model, method, **options):
    """Connects an estimator to a block's matrices, and returns its first and last blocks."""
    if method == "music":
        chain = [svrdoa.music_doa(model.array, model.frequency, **options)]
    else:
        chain = [svrdoa.phase_features(model), svrdoa.svr_cfa_sink(model, **options)]
    graph.connect(matrices, *chain)
    return chain[0], chain[-1]


def collect_records(graph, block):
    sink = collect(graph, block, 0, svrdoa.RECORD_DTYPE.itemsize, blocks.vector_sink_b)
    return lambda: np.array(sink.data(), np.uint8).view(svrdoa.RECORD_DTYPE)


def run(graph, max_items=10_000_000):
    """Runs to the end, and fails where a stall would hang the tests."""
    stalled = threading.Event()
    watchdog = threading.Timer(40, lambda: (stalled.set(), graph.stop()))
    watchdog.start()
    graph.run(max_items)
    watchdog.cancel()
    assert not stalled.is_set(), "the flowgraph stalled"


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@contextmanager
def started(graph):
    graph.start()
    try:
        yield graph
    finally:
        graph.stop()
        graph.wait()


def post(block, port="doa", **fields):
    block.to_basic_block()._post(pmt.intern(port), pmt.to_pmt(fields))
